"""The parts of `serve` one by one, as Compose runs them."""

import os
import socket

import click

from annotation.errors import InputError
from samsvar import database
from samsvar.commands.server import LOOPBACK, port_option


@click.command()
def migrate() -> None:
    """Bring the database up to date, after backing it up."""
    database.open_database()
    click.echo(f"Up to date: {database.place()}.", err=True)


@click.command()
@click.option("--host", default=LOOPBACK, show_default=True)
@port_option(8000)
def web(host: str, port: int) -> None:
    """Run a web server alone. Any number can share a database."""
    database.require_current()
    from samsvar.serving import web as server
    from samsvar.serving.address import Address

    address = Address.claim(host, port)
    click.echo(f"The web server listens on port {address.port}.", err=True)
    server.run(address)


@click.command()
def worker() -> None:
    """Run a worker alone, for jobs and training. Any number can share a database."""
    database.require_current()
    from samsvar.serving import worker as serving

    serving.run(f"worker-{os.getpid()}")


@click.command()
@click.argument("part", type=click.Choice(["web", "worker"]))
@port_option(8000)
def health(part: str, port: int) -> None:
    """Exit with 0 if this machine's web server is ready, or its worker alive."""
    if part == "web":
        from http.client import HTTPConnection

        connection = HTTPConnection(LOOPBACK, port, timeout=10)
        try:
            connection.request("GET", "/ready")
        except ConnectionRefusedError:
            raise InputError(f"No web server listens on port {port}. Start one, or name its --port.") from None
        if connection.getresponse().status != 200:
            raise InputError("The web server answers, but cannot use the database.")
        return
    database.set_up_django()
    from annotation.background.jobs import live_workers

    with database.explained():
        if not live_workers().filter(name__endswith=f"@{socket.gethostname()}").exists():
            raise InputError("No worker on this machine has given a sign of life lately.")


COMMANDS: list[click.Command] = [migrate, web, worker, health]
