"""The command that puts the web app online."""

from typing import Annotated

import typer
from typer import Argument, Option

import scube
from scube.cli.options import say

commands = typer.Typer()


@commands.command()
def deploy(
    space: Annotated[str, Argument(metavar="OWNER/NAME", help="The Hugging Face Space.")],
    dry_run: Annotated[bool, Option("--dry-run", help="List the files, and send nothing.")] = False,
    update: Annotated[bool, Option("--update", help="Replace the SCube in a Space that exists.")] = False,
    public: Annotated[bool, Option("--public", help="Let everyone see the new Space.")] = False,
    hardware: Annotated[
        str | None,
        Option(help="For the new Space, such as cpu-basic or l4x1. Most are billed.", show_default="ZeroGPU"),
    ] = None,
) -> None:
    """Upload the web app of this checkout to a new, private Hugging Face Space."""
    from scube.deploy import check_space, deploy, gather

    if update and (public or hardware):
        raise scube.ScubeError(
            "--update keeps a Space's visibility and hardware; change them in its settings."
        )
    check_space(space, hardware)
    upload = gather()
    for name in upload.untracked:
        say(f"note: {name} is left out, because git does not track it.")
    summary = f"{len(upload.files)} files ({sum(map(len, upload.files.values())) / 1e6:.1f} MB)"
    if dry_run:
        typer.echo("\n".join(upload.files))
        say(f"{summary} would go to {space}. Nothing was sent.")
    else:
        typer.echo(
            f"{summary} are in {deploy(space, upload, update=update, public=public, hardware=hardware)}"
        )
