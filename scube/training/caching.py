"""Writing the files that a run caches."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def unfinished(path: Path) -> Iterator[Path]:
    """Yield where to write a file. It gets its name once it is whole, so a stopped run leaves no half."""
    path.parent.mkdir(parents=True, exist_ok=True)
    yield path.with_suffix(".part")
    path.with_suffix(".part").replace(path)
