"""The `samsvar` command. Each subcommand imports what it needs when it runs, so that `--help` is instant."""

from typing import Any

import click

from annotation.errors import InputError
from samsvar import __version__
from samsvar.commands import accounts, corpus, exporting, figures, gold, importing, keeping, models, operating, server


class Samsvar(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except click.ClickException, click.exceptions.Exit, click.Abort:
            raise
        except Exception as error:
            from annotation.outages import OUTAGE, is_outage

            if is_outage(error):
                raise click.ClickException(f"{OUTAGE} {error}") from None
            raise


@click.group(
    cls=Samsvar,
    commands=[
        *server.COMMANDS,
        *figures.COMMANDS,
        *corpus.COMMANDS,
        *importing.COMMANDS,
        *exporting.COMMANDS,
        *gold.COMMANDS,
        *models.COMMANDS,
        *keeping.COMMANDS,
        *operating.COMMANDS,
        *accounts.COMMANDS,
    ],
)
@click.version_option(__version__)
def main() -> None:
    """Label text as a team, and see how far the labels can be trusted."""
