import weakref

import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from scube.nn.sparse import Downsample, SparseConv, SparseGrid, Upsample

SIDE = 6
SEEDS = st.integers(0, 1000)


def random_grid(seed):
    torch.manual_seed(seed)
    coordinates = (torch.rand(SIDE, SIDE, SIDE) < 0.3).nonzero()
    grid = SparseGrid(coordinates[torch.randperm(len(coordinates))])
    return grid, torch.randn(len(grid), 3, requires_grad=True)


def dense(features, grid, side=SIDE):
    volume = torch.zeros(side, side, side, features.shape[1]).index_put(tuple(grid.coordinates.T), features)
    return volume.permute(3, 0, 1, 2)


def at(volume, grid):
    return volume.permute(1, 2, 3, 0)[tuple(grid.coordinates.T)]


@given(SEEDS)
def test_convolution_and_its_gradients_match_the_dense_one(seed):
    grid, features = random_grid(seed)
    layer = SparseConv(3, 4)
    kernel = layer.weight.view(4, 3, 3, 3, 3).permute(0, 4, 1, 2, 3)
    results = layer(features, grid), at(F.conv3d(dense(features, grid), kernel, layer.bias, padding=1), grid)
    torch.testing.assert_close(*results)
    torch.testing.assert_close(
        *(torch.autograd.grad(one.sin().sum(), [features, layer.weight]) for one in results)
    )


@given(SEEDS)
def test_downsampling_matches_a_strided_convolution(seed):
    grid, features = random_grid(seed)
    layer, step = Downsample(3, 4), grid.coarsening
    kernel = layer.weight.view(4, 2, 2, 2, 3).permute(0, 4, 1, 2, 3)
    expected = at(F.conv3d(dense(features, grid), kernel, layer.bias, stride=2), step.parents)
    torch.testing.assert_close(layer(features, step), expected)


@given(SEEDS)
def test_upsampling_matches_a_transposed_convolution_at_the_children_that_are_kept(seed):
    grid, features = random_grid(seed)
    layer, keep = Upsample(3, 4), torch.rand(len(grid), 8) < 0.5
    torch.nn.init.zeros_(layer.bias)
    step = grid.subdivide(keep)
    kernel = layer.weight.view(2, 2, 2, 4, 3).permute(4, 3, 0, 1, 2)
    expected = at(F.conv_transpose3d(dense(features, grid), kernel, stride=2), step.children)
    torch.testing.assert_close(layer(features, step), expected)
    assert torch.equal(step.kept, keep)


@given(SEEDS)
def test_subdividing_a_coarsened_grid_restores_it(seed):
    grid, _ = random_grid(seed)
    restored = grid.coarsening.parents.subdivide(grid.coarsening.kept).children
    assert len(restored) == len(grid) and restored.within(grid, 1).all()


def test_neighbours_are_found_once_for_a_grid():
    grid, _ = random_grid(0)
    assert grid.neighbours is grid.neighbours


def test_a_coarsened_grid_is_freed_without_the_garbage_collector():
    grid = SparseGrid(torch.zeros(1, 3, dtype=torch.long))
    assert grid.coarsening.parents is grid.coarsening.parents
    reference = weakref.ref(grid)
    del grid
    assert reference() is None
