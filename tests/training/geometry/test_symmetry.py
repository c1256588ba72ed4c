import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from scube.training.geometry.symmetry import Symmetry


@given(st.integers(0, 100))
def test_blocks_and_points_turn_alike(seed):
    symmetry, block = Symmetry.random(np.random.default_rng(seed)), torch.zeros(8, 8, 3)
    block[1, 5, 2] = 1
    assert torch.equal(symmetry.of_block(block).nonzero(), symmetry.of_indices(block.nonzero(), 8))
