"""The `scube` command. Each subcommand imports what it needs, so that help comes at once."""

import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import scube

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Inputs = Annotated[list[Path], Argument(help="Photos, a folder, a zip or a transforms.json.")]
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
Quality = Annotated[Literal["preview", "standard"], Option(help="preview builds only what the photos show.")]

_say: Callable[[str], None] = partial(typer.echo, err=True)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"scube {version('scube')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Turn a few street photos into a large 3D scene."""


@app.command()
def reconstruct(
    inputs: Inputs,
    output: Output,
    quality: Quality = "standard",
    seed: Annotated[int, Option(help="Another seed imagines the unseen parts differently.")] = 0,
    video: Annotated[bool, Option(help="Make birds_eye.mp4.")] = True,
    sky: Annotated[bool, Option(help="Put the sky and the midground in the splat files.")] = True,
    rig: Annotated[str | None, Option(help="waymo or nuscenes, for photos without poses.")] = None,
    fov: Annotated[float | None, Option(metavar="DEG", help="The horizontal field of view.")] = None,
    camera_height: Annotated[float | None, Option(metavar="M", help="Metres above the ground.")] = None,
    depth_model: DepthModel = None,
    weights: Weights = None,
    device: Device = None,
) -> None:
    """Make a scene from photos, and write its result folder."""
    from scube.export.folder import check_writable

    check_writable(output)
    scene = scube.reconstruct(
        inputs,
        quality=quality,
        seed=seed,
        rig=rig,
        fov=fov,
        camera_height=camera_height,
        depth_model=depth_model,
        weights=weights,
        device=device,
        progress=lambda stage: _say(f"{stage}..."),
    )
    for assumption in scene.capture.assumptions:
        _say(f"note: {assumption}")
    _say("files and video..." if video else "files...")
    scene.save(output, video=video, sky=sky, device=device)
    typer.echo(f"{len(scene.gaussians):,} Gaussians and {len(scene.voxels):,} voxels are in {output}")


@app.command()
def render(
    result: Annotated[Path, Argument(help="A result folder, or its scene.safetensors.")],
    cameras: Annotated[Path, Option(help="A transforms.json. The files that it names need not exist.")],
    output: Output,
    device: Device = None,
) -> None:
    """Draw a saved scene: <stem>.png and <stem>.depth.npy for each frame."""
    count = scube.load(result).save_renders(cameras, output, device)
    typer.echo(f"{count} views are in {output}")


@app.command()
def evaluate(
    clips: Annotated[Path, Argument(help="A folder of posed clips, each with a transforms.json.")],
    output: Output,
    quality: Quality = "standard",
    labelled: Annotated[
        Path | None,
        Option(exists=True, help="A training data folder: also score classes on its held-out photos."),
    ] = None,
    streets: Annotated[
        int, Option(min=0, help="Also score geometry on so many unseen procedural streets.")
    ] = 0,
    depth_model: DepthModel = None,
    weights: Weights = None,
    device: Device = None,
) -> None:
    """Score depth and novel views, and write a table and a sheet of pictures."""
    from scube.evaluation.report import evaluate
    from scube.models import load_models

    typer.echo(
        evaluate(clips, output, load_models(device, weights, depth_model), quality, labelled, streets),
        nl=False,
    )


@app.command()
def bench(inputs: Inputs, device: Device = None) -> None:
    """Time scenes, files, video and rendering for one input."""
    from scube.evaluation.benchmark import benchmark

    typer.echo(benchmark(inputs, device))


@app.command()
def train(
    model: Annotated[
        Literal[
            "perception",
            "sky-matte",
            "coarse-vae",
            "fine-vae",
            "coarse-diffusion",
            "fine-diffusion",
            "coarse-regressor",
        ],
        Argument(help="Each builds on earlier ones of this list."),
    ],
    data: Annotated[Path, Option(exists=True, file_okay=False, help="Real photos; see docs/training.md.")],
    output: Annotated[Path, Option("--output", "-o", help="The run's folder. An unfinished run resumes.")],
    minutes: Annotated[float, Option(min=0, help="The length of the whole run.")] = 90,
    size: Annotated[Literal["shipped", "paper"], Option(help="The network's size.")] = "shipped",
    streets: Annotated[int, Option(min=0, help="How many procedural streets to add.")] = 500,
    start_from: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="A folder of weights to go on from.")
    ] = None,
) -> None:
    """Train a network. Under `accelerate launch`, on several GPUs or nodes."""
    from scube.training.loop import train
    from scube.training.models import make_recipe

    recipe = make_recipe(model, data, output, size=size, streets=streets, start_from=start_from)
    train(recipe, output, minutes)
    typer.echo(f"The weights are in {output}")


def main() -> None:
    try:
        app()
    except scube.ScubeError as error:
        sys.exit(f"scube: {error}")


if __name__ == "__main__":
    main()
