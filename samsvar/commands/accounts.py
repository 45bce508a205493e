"""The operator's ways into accounts."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from annotation.errors import InputError
from samsvar import database
from samsvar.commands.server import LOOPBACK

if TYPE_CHECKING:
    from annotation.models import Account


@click.command()
def first_account() -> None:
    """Print a link that creates the first account."""
    database.open_database()
    from annotation.people.invitations import first_account_link

    if not (path := first_account_link()):
        raise InputError("There is an account already. `samsvar reset-password NAME` gets you into it.")
    _print_link(path)


@click.command()
@click.argument("name")
def reset_password(name: str) -> None:
    """Print a link that sets a new password for an account."""
    database.open_database()
    from annotation.people.recovery import reset_link

    _print_link(reset_link(_account(name)))


@click.command()
@click.argument("name")
def make_administrator(name: str) -> None:
    """Make an account an administrator."""
    database.open_database()
    from annotation.people.administration import update_account

    update_account(account=(account := _account(name)), is_superuser=True, is_active=True)
    click.echo(f"{account.username} is an administrator.", err=True)


def _account(name: str) -> Account:
    from annotation.models import Account
    from annotation.people.accounts import stored_username

    if stored := stored_username(name):
        return Account.objects.get(username=stored)
    administrators = ", ".join(Account.objects.filter(is_superuser=True).values_list("username", flat=True))
    hint = f"The administrators are: {administrators}." if administrators else "Check SAMSVAR_HOME and DATABASE_URL."
    raise InputError(f'There is no account called "{name}". {hint}')


def _print_link(path: str) -> None:
    from django.conf import settings

    last_served = ""
    with suppress(FileNotFoundError):
        last_served = (settings.SAMSVAR_HOME / "server.lock").read_text()
    click.echo("This link works once, within a day:", err=True)
    click.echo((settings.SAMSVAR_URL or last_served or f"http://{LOOPBACK}:8000") + path)


COMMANDS: list[click.Command] = [first_account, reset_password, make_administrator]
