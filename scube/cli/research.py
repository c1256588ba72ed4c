"""The commands that score, time and train the networks."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from scube.cli.options import DepthModel, Device, Output, Quality, Weights

commands = typer.Typer()


@commands.command()
def evaluate(
    clips: Annotated[Path, Argument(help="A folder of posed clips, each with a transforms.json.")],
    output: Output,
    quality: Quality = "standard",
    refine: Annotated[bool, Option("--refine", help="Also score SCube+.")] = False,
    overlap: Annotated[
        bool, Option("--overlap", help="Also set MVSplat beside SCube, on one step and two.")
    ] = False,
    unposed: Annotated[
        bool, Option("--unposed", help="Also score the clips with their poses removed.")
    ] = False,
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
    from scube.evaluation.report import Extras, evaluate
    from scube.models import load_models

    models, extras = (
        load_models(device, weights, depth_model),
        Extras(refine, overlap, unposed, labelled, streets),
    )
    typer.echo(evaluate(clips, output, models, quality, extras), nl=False)


@commands.command()
def evaluate_text(
    output: Output,
    streets: Annotated[
        int, Option(min=50, help="True streets to fit the judges to, cached in the output.")
    ] = 1000,
    weights: Weights = None,
    device: Device = None,
) -> None:
    """Score the built-in text model on prompts that it has not learnt from."""
    from scube.evaluation.text import evaluate_text
    from scube.models import load_models
    from scube.training.text.album import Album

    typer.echo(evaluate_text(output, Album(output, streets), load_models(device, weights)), nl=False)


class Part(StrEnum):
    HEADLINE = "headline"
    NETWORKS = "networks"
    INTERFACES = "interfaces"


@commands.command()
def bench(
    inputs: Annotated[
        list[Path] | None, Argument(help="For the headline.", show_default="a procedural street")
    ] = None,
    only: Annotated[list[Part] | None, Option(help="Run just this part.", show_default="all")] = None,
    device: Device = None,
) -> None:
    """Time each stage and each interface, and count the networks' operations."""
    from scube.evaluation.speed import benchmark
    from scube.evaluation.tables import markdown

    for title, table in benchmark(inputs or [], only or [*Part], device):
        typer.echo(markdown(title, table))


@commands.command()
def train(
    model: Annotated[
        Literal[
            "perception",
            "sky-matte",
            "bonnet",
            "vehicles",
            "mvsplat",
            "coarse-vae",
            "fine-vae",
            "coarse-diffusion",
            "fine-diffusion",
            "coarse-regressor",
            "sky",
            "appearance",
            "refiner",
            "text-sketcher",
            "text-enlarger",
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
