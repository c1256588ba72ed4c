"""The `scube` command. Each subcommand imports what it needs, so that help comes at once."""

import atexit
import gc
import sys
from importlib.metadata import version
from typing import Annotated

import typer
from typer import Option

import scube
from scube.cli import batch, hosting, making, research, using
from scube.cli.options import Device

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for group in (making, batch, using, research, hosting):
    app.add_typer(group.commands)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"scube {version('scube')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Turn a few street photos, or a sentence, into a large 3D scene."""


@app.command()
def info(device: Device = None) -> None:
    """Show the versions, device, renderer and models, for a bug report."""
    from scube.diagnosis import describe

    typer.echo(describe(device))


def main() -> None:
    # Importing torch and transformers makes a million lasting objects, which the collector keeps visiting.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except scube.ScubeError as error:
        sys.exit(f"scube: {error}")
