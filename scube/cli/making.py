"""The commands that make a scene."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import scube
from scube.cli.options import (
    DepthModel,
    Device,
    Inputs,
    Method,
    Output,
    Quality,
    Refine,
    Seed,
    Video,
    Weights,
    say,
)

Sky = Annotated[bool, Option(help="Put the sky and the midground in the splat files.")]

commands = typer.Typer()


@commands.command()
def reconstruct(
    inputs: Inputs,
    output: Output,
    quality: Quality = "standard",
    method: Method = "scube",
    seed: Seed = 0,
    video: Video = True,
    refine: Refine = False,
    sky: Sky = True,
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
        method=method,
        seed=seed,
        rig=rig,
        fov=fov,
        camera_height=camera_height,
        depth_model=depth_model,
        weights=weights,
        device=device,
        progress=lambda stage: say(f"{stage}..."),
        steps=_progress_bar(),
    )
    _save(scene, output, video, sky, device, refine)


@commands.command()
def generate(
    prompt: Annotated[str, typer.Argument(help='A street, such as "a snowy avenue at dusk".')],
    output: Output,
    model: Annotated[
        str | None,
        Option(
            metavar="ID",
            help="built-in, or a diffusers text-to-image model by Hub name or folder.",
            show_default="a Hub model that fits the device, or built-in if it cannot be downloaded",
        ),
    ] = None,
    negative: Annotated[str, Option(help="What to steer away from.")] = "",
    seed: Annotated[int, Option(help="Another seed gives another street.")] = 0,
    quality: Quality = "standard",
    video: Video = True,
    refine: Refine = False,
    sky: Sky = True,
    weights: Weights = None,
    device: Device = None,
) -> None:
    """Make a scene from a sentence, and write its result folder."""
    from scube.export.folder import check_writable

    check_writable(output, with_views=True)
    scene = scube.generate(
        prompt,
        model=model,
        negative=negative,
        seed=seed,
        quality=quality,
        weights=weights,
        device=device,
        progress=lambda stage: say(f"{stage}..."),
        steps=_progress_bar(),
    )
    _save(scene, output, video, sky, device, refine)


def _save(
    scene: "scube.Scene", output: Path, video: bool, sky: bool, device: str | None, refine: bool
) -> None:
    for assumption in scene.capture.assumptions:
        say(f"note: {assumption}")
    say("files and video..." if video else "files...")
    scene.save(output, video=video, sky=sky, device=device, refine=refine)
    typer.echo(f"{len(scene.gaussians):,} Gaussians and {len(scene.voxels):,} voxels are in {output}")


def _progress_bar() -> Callable[[int, int], None]:
    """One that appears with the first step of `best`, and goes with the last."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True))
    task = bar.add_task("optimising")

    def stepped(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if done < total:
            bar.start()
        else:
            bar.stop()

    return stepped
