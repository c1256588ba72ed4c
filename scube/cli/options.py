"""The arguments that several commands share, and how a command tells what it is doing."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

Inputs = Annotated[list[Path], Argument(help="Photos, a video, a folder, a zip or a transforms.json.")]
Output = Annotated[Path, Option("--output", "-o", help="The folder to write.")]
Device = Annotated[str | None, Option(help="cpu, cuda or cuda:N.", show_default="the GPU if there is one")]
DepthModel = Annotated[
    str | None,
    Option(metavar="ID", help="A transformers depth model, by Hub name or folder, to shape the depth."),
]
Weights = Annotated[
    Path | None,
    Option(exists=True, file_okay=False, help="A training run whose networks replace the shipped ones."),
]
Quality = Annotated[
    Literal["preview", "standard", "best"],
    Option(help="preview builds only what the photos show; best also fits the scene to them, slowly."),
]
Method = Annotated[Literal["scube", "mvsplat"], Option(help="mvsplat needs photos from different places.")]
Seed = Annotated[int, Option(help="Another seed imagines the unseen parts differently.")]
Video = Annotated[bool, Option(help="Make birds_eye.mp4.")]
Refine = Annotated[bool, Option("--refine", help="Clean each picture with the SCube+ network.")]

say: Callable[[str], None] = partial(typer.echo, err=True)
