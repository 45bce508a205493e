"""`samsvar serve` and `samsvar demo`."""

import os
from collections.abc import Callable
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from samsvar.serving.address import Address

LOOPBACK = "127.0.0.1"


def port_option(default: int) -> Callable[..., Any]:
    return click.option(
        "--port", type=click.IntRange(0, 65535), default=default, show_default=True, help="0 picks a free port."
    )


@click.command()
@click.option("--host", default=LOOPBACK, show_default=True, help="0.0.0.0 lets in others on your network.")
@port_option(8000)
def serve(host: str, port: int) -> None:
    """Run Samsvar, with its data in SAMSVAR_HOME."""
    from samsvar.serving import supervisor

    supervisor.serve(host=host, port=port, prepare=_prepare_server, announce=click.echo)


@click.command()
@port_option(8001)
def demo(port: int) -> None:
    """Try Samsvar on a simulated study, kept apart from your own data."""
    from samsvar.home import home_folder
    from samsvar.serving import supervisor

    # Browsers share cookies between ports, so the demo's sign-in would otherwise end a real one.
    os.environ.update(
        SAMSVAR_HOME=str(home_folder() / "demo"),
        SAMSVAR_SESSION_COOKIE="samsvar_demo",
        SAMSVAR_SECRET_KEY="",
        DATABASE_URL="",
        REDIS_URL="",
        SAMSVAR_URL="",
        SAMSVAR_MAIL_URL="",
        SAMSVAR_OIDC_ISSUER="",
    )
    supervisor.serve(host=LOOPBACK, port=port, prepare=_prepare_demo, announce=click.echo)


def _prepare_server(address: Address) -> str:
    from django.conf import settings

    from annotation.people.invitations import first_account_link

    notes = []
    if not ip_address(address.ip).is_loopback:
        notes.append("Others on your network can open that address. It is not encrypted, so use a network you trust.")
    if link := first_account_link():
        url = settings.SAMSVAR_URL or address.url
        notes.append(f"Create the first account with this link, which works once:\n\n    {url}{link}")
    return _greeting("Samsvar", address, notes)


def _prepare_demo(address: Address) -> str:
    from annotation.people.invitations import sign_in_link
    from samsvar.demo.seeding import seed_once

    link = sign_in_link(seed_once())
    return _greeting("The Samsvar demo", address, [f"Open this link to sign in:\n\n    {address.url}{link}"])


def _greeting(subject: str, address: Address, notes: list[str]) -> str:
    from django.conf import settings

    opening = f"{subject} is running at {settings.SAMSVAR_URL or address.url}\nIts files are in {settings.SAMSVAR_HOME}"
    return "\n\n".join([opening, *notes, "Press Ctrl-C to stop."])


COMMANDS: list[click.Command] = [serve, demo]
