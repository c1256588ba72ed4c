"""Replaces a set of files in a folder, all of them or none, and touches nothing else in it.

Swapping the whole folder would be simpler, but it may hold the user's own files, or be a link, a mount
point or someone's working directory. So the new files are made in a hidden folder inside it, and only
renamed into place: that needs no space and takes microseconds.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

STAGING_PREFIX = ".scube-unfinished-"


@contextlib.contextmanager
def staged(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yield a folder in which to write `names`. If all goes well, they replace those in `folder`.

    A name that was not written is removed from `folder`.
    """
    with contextlib.ExitStack() as on_failure:
        for created in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
            created.mkdir(exist_ok=True)
            on_failure.callback(_remove_if_empty, created)
        staging = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=folder))
        on_failure.callback(shutil.rmtree, staging, ignore_errors=True)
        yield staging
        _swap_in(staging, folder, names)
        on_failure.pop_all()
    for leftover in folder.glob(f"{STAGING_PREFIX}*"):  # Ours, and those of runs that were killed.
        shutil.rmtree(leftover, ignore_errors=True)


def _swap_in(staging: Path, folder: Path, names: Sequence[str]) -> None:
    with contextlib.ExitStack() as undo:
        for name in names:
            aside = staging / f"earlier-{name.replace('/', '-')}"
            for source, target in (folder / name, aside), (staging / name, folder / name):
                if os.path.lexists(source):
                    # Registered first, so that no interruption can fall between a move and its undoing.
                    undo.callback(_move_back, target, source)
                    target.parent.mkdir(exist_ok=True)
                    source.replace(target)
        undo.pop_all()
    for inner in {(folder / name).parent for name in names} - {folder}:
        _remove_if_empty(inner)


def _move_back(target: Path, source: Path) -> None:
    if not os.path.lexists(source):
        target.replace(source)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
