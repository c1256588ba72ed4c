"""Binary PLY files of points."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from torch import Tensor

from scube.core.labels import Label

LABEL_COMMENTS = [f"label {label.value} {label.name.lower()}" for label in Label]
_PLY_TYPES = {"float32": "float", "float64": "double", "uint8": "uchar", "int16": "short"}


def write_ply(path: Path, columns: Mapping[str, Tensor], comments: Sequence[str] = ()) -> None:
    """Write one vertex per row. Each key names the columns of its tensor, as in "x y z"."""
    arrays = {names: column.numpy(force=True) for names, column in columns.items()}
    layout = [(names, array.dtype.newbyteorder("<"), array.shape[1:]) for names, array in arrays.items()]
    vertices = np.empty(len(next(iter(arrays.values()))), layout)
    header = ["ply", "format binary_little_endian 1.0", *(f"comment {comment}" for comment in comments)]
    header.append(f"element vertex {len(vertices)}")
    for names, array in arrays.items():
        vertices[names] = array
        header += [f"property {_PLY_TYPES[array.dtype.name]} {name}" for name in names.split()]
    with path.open("wb") as file:
        file.write("\n".join([*header, "end_header\n"]).encode("ascii"))
        file.write(vertices.view(np.uint8).data)
