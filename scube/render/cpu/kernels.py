"""How kernels are compiled and spread over the cores.

Kernels release the GIL and run on plain Python threads. Numba's own thread pools are not used: one
aborts when two threads call it, and the others can clash with the OpenMP that torch brings.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import torch
from numba.extending import register_jitable

# Every fast-math licence except those to assume that NaN and infinity never occur.
_OPTIONS = {"fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"}, "error_model": "numpy"}

kernel = numba.njit(cache=True, nogil=True, **_OPTIONS)
# Compiled into the kernels that call it, and still a plain function when called from Python.
inlined = register_jitable(forceinline=True, **_OPTIONS)

Real = Any  # A float32 in a kernel, or a tensor of them under autograd.
Record = Any  # One element of a structured array.


def in_parallel(task: Callable[[int], None], count: int) -> None:
    """Run `task(0)` to `task(count - 1)` on as many threads as torch uses."""
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(task, range(count)))
