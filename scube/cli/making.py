"""The commands that make a scene."""

from collections.abc import Callable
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
