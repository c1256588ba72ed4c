"""The commands that make something from a saved scene."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import scube
from scube.cli.options import Device, Output, Refine, Video

commands = typer.Typer()

Result = Annotated[Path, Argument(help="A result folder, or its scene.safetensors.")]
OutputFile = Annotated[Path, Option("--output", "-o", help="The file to write.")]


@commands.command()
def render(
    result: Result,
    cameras: Annotated[Path, Option(help="A transforms.json. The files that it names need not exist.")],
    output: Output,
    classes: Annotated[bool, Option("--classes", help="Also write <stem>.classes.png.")] = False,
    refine: Refine = False,
    device: Device = None,
) -> None:
    """Draw a saved scene: <stem>.png and <stem>.depth.npy for each frame."""
    count = scube.load(result).save_renders(cameras, output, device, classes=classes, refine=refine)
    typer.echo(f"{count} views are in {output}")


@commands.command()
def video(
    result: Result,
    output: OutputFile,
    flight: Annotated[
        Literal["birds_eye", "drive", "orbit"], Option(help="The camera's path.")
    ] = "birds_eye",
    refine: Refine = False,
    device: Device = None,
) -> None:
    """Fly through a saved scene, and write an MP4."""
    _check_suffix(output, ".mp4")
    scube.load(result).save_video(output, device, flight=flight, refine=refine)
    typer.echo(f"The video is in {output}")


@commands.command()
def edit(
    result: Result,
    output: Output,
    remove: Annotated[list[str] | None, Option(help="vehicles or people. Give it twice for both.")] = None,
    crop: Annotated[
        tuple[float, float, float, float, float, float] | None,
        Option(metavar="X Y Z X Y Z", help="The least and the greatest corner of a box to keep."),
    ] = None,
    seed: Annotated[int | None, Option(help="Imagine the unseen parts again, with this seed.")] = None,
    video: Video = True,
    device: Device = None,
) -> None:
    """Remove things from a saved scene, crop it or complete it again, and write a result folder."""
    if not remove and not crop and seed is None:
        raise scube.ScubeError("Say what to change: --remove, --crop or --seed.")
    scene = scube.edit(result, remove=remove or (), crop=crop, seed=seed, device=device)
    scene.save(output, video=video, device=device)
    typer.echo(f"The edited scene is in {output}")


@commands.command()
def mesh(result: Result, output: OutputFile) -> None:
    """Write a saved scene's voxels as a GLB mesh, with a node for each class."""
    _check_suffix(output, ".glb")
    scube.load(result).save_mesh(output)
    typer.echo(f"The mesh is in {output}")


@commands.command()
def lidar(
    result: Result,
    output: OutputFile,
    sensor: Annotated[
        str | None,
        Option(metavar="NAME", help="hdl32, hdl64, os128, or a JSON beam table.", show_default="hdl64"),
    ] = None,
    position: Annotated[
        tuple[float, float, float] | None,
        Option(metavar="X Y Z", help="Where a level sensor stands.", show_default="the first camera"),
    ] = None,
    poses: Annotated[
        Path | None,
        Option(help="Sensor-to-world matrices, as .npy or KITTI text. Each gives a numbered file."),
    ] = None,
    sensor_frame: Annotated[
        bool, Option("--sensor-frame", help="Give the points from the sensor, as KITTI does, not in world.")
    ] = False,
    rays: Annotated[
        Path | None, Option(help="Your own rays in place of a sensor: N x 6, origin and direction.")
    ] = None,
) -> None:
    """Scan a saved scene with a simulated LiDAR, and write a .ply or a KITTI .bin."""
    from scube.lidar.inputs import as_poses, read_array
    from scube.lidar.scan import SCAN_SUFFIXES
    from scube.lidar.sensors import DEFAULT_SENSOR, find_sensor

    _check_suffix(output, *SCAN_SUFFIXES)
    if rays and (sensor or position or poses or sensor_frame):
        raise scube.ScubeError("--rays takes the place of a sensor, so leave out the sensor's options.")
    if position and poses:
        raise scube.ScubeError("Give --position or --poses, not both.")

    beams = find_sensor(sensor or DEFAULT_SENSOR)
    simulator = scube.load(result).lidar()
    if rays:
        _save_scan(simulator.cast(read_array(rays)), output)
        return
    path = as_poses(read_array(poses) if poses else simulator.level_pose(position))
    for index, pose in enumerate(path):
        scan = simulator.sweep(beams, pose)
        file = output.with_stem(f"{output.stem}_{index:06}") if len(path) > 1 else output
        _save_scan(scan.relative_to(pose) if sensor_frame else scan, file)


def _save_scan(scan: "scube.Scan", file: Path) -> None:
    scan.save(file)
    typer.echo(f"{len(scan):,} points are in {file}")


def _check_suffix(output: Path, *suffixes: str) -> None:
    if output.suffix.lower() not in suffixes:
        raise scube.ScubeError(f"{output} must end in {' or '.join(suffixes)}.")
