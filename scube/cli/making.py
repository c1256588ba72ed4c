"""The commands that make a scene."""

from typing import Annotated

import typer
from typer import Option

import scube
from scube.cli.options import DepthModel, Device, Inputs, Output, Quality, Weights, say

commands = typer.Typer()


@commands.command()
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
        progress=lambda stage: say(f"{stage}..."),
    )
    for assumption in scene.capture.assumptions:
        say(f"note: {assumption}")
    say("files and video..." if video else "files...")
    scene.save(output, video=video, sky=sky, device=device)
    typer.echo(f"{len(scene.gaussians):,} Gaussians and {len(scene.voxels):,} voxels are in {output}")
