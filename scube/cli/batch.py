"""The command that makes a scene of each of many clips."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

import scube
from scube.cli.options import Method, Output, Quality, Seed, Video, Weights, say

commands = typer.Typer()


@commands.command()
def batch(
    clips: Annotated[
        list[Path], Argument(exists=True, help="Folders, zips, videos or photos: a scene each.")
    ],
    output: Output,
    quality: Quality = "standard",
    method: Method = "scube",
    seed: Seed = 0,
    video: Video = True,
    weights: Weights = None,
) -> None:
    """Write a result folder for each clip that has none yet. `accelerate launch` shares them out."""
    import torch
    from accelerate import PartialState

    from scube.export.folder import SCENE_FILE

    folders: dict[str, Path] = {}
    for clip in map(Path.resolve, clips):
        name = (
            clip.parent.name if clip.suffix.lower() == ".json" else clip.name if clip.is_dir() else clip.stem
        )
        if folders.setdefault(name, clip) != clip:
            raise scube.ScubeError(f"{folders[name]} and {clip} would both be written to {name}; rename one.")

    state, failures = PartialState(cpu=not torch.cuda.is_available()), 0
    device = str(state.device) if state.device.type == "cuda" else "cpu"
    for name, clip in list(folders.items())[state.process_index :: state.num_processes]:
        if (output / name / SCENE_FILE).exists():
            say(f"{name}: done before")
            continue
        try:
            scene = scube.reconstruct(
                clip, quality=quality, method=method, seed=seed, weights=weights, device=device
            )
            scene.save(output / name, video=video, device=device)
            say(f"{name}: done")
        except scube.ScubeError as error:
            say(f"{name}: {error}")
            failures += 1
    # A process that failed early would have the launcher stop the others.
    state.wait_for_everyone()
    if failures:
        raise scube.ScubeError(f"{failures} of the clips gave no scene; the causes are above.")
