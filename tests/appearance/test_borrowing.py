import torch

from scube.appearance.borrowing import with_borrowed_detail
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.nn.plan import Plan
from tests.appearance.clouds import cloud, lattice
from tests.scenes import GRID_ORIGIN_M

PLAN = Plan(GRID_ORIGIN_M)


def house():
    """The back wall, then the flat roof, of a house 6 m high."""
    wall_m, roof_m = lattice((5, 12, 0), (17, 12, 4.4), 0.2), lattice((5, 4, 6), (17, 12, 6), 0.2)
    return cloud(torch.cat([wall_m, roof_m]), Label.BUILDING, 0.5, seen=False), len(wall_m)


def test_a_hidden_wall_gets_the_storeys_of_the_seen_one_and_the_roof_does_not():
    front_m = lattice((5, 4, 0), (17, 4, 6), 0.05)
    front = cloud(front_m, Label.BUILDING, (front_m[:, 2:] % 2 < 1).float())
    imagined, walls = house()
    colors = with_borrowed_detail(imagined, front, PLAN).colors[:, 0]
    storey = imagined.means_m[:walls, 2] % 2
    assert colors[:walls][(storey - 0.5).abs() < 0.3].min() > 0.8
    assert colors[:walls][(storey - 1.5).abs() < 0.3].max() < 0.2
    assert 0.3 < colors[walls:].min() < colors[walls:].max() < 0.7


def test_a_scrap_of_wall_lends_nothing():
    imagined, walls = house()
    scrap = cloud(lattice((5, 4, 0), (6, 4, 6), 0.05), Label.BUILDING, 1.0)
    assert with_borrowed_detail(imagined, scrap, PLAN).colors[:walls].equal(imagined.colors[:walls])


def test_a_hidden_crown_gets_the_light_and_dark_leaves_of_the_nearer_tree():
    leaves_m = lattice((10, 0, 3), (10, 4, 7), 0.1)
    shades = torch.rand(len(leaves_m), 1, generator=torch.Generator().manual_seed(0))
    colors = torch.cat([shades * torch.tensor([0.9, 0.4, 0]), shades * torch.tensor([0.1, 0.9, 0])])
    seen = cloud(torch.cat([leaves_m, leaves_m + torch.tensor([0, 30, 0])]), Label.VEGETATION, colors)
    crown = cloud(lattice((12, 0, 3), (14, 4, 7), 0.4), Label.VEGETATION, 0.3, seen=False)
    red, green, _ = with_borrowed_detail(crown, seen, PLAN).colors.T
    assert (red >= green).all() and red.std() > 0.1


def test_hidden_grass_is_mottled_and_dimmer_under_a_crown():
    lawn = cloud(lattice((0, -10, 0), (30, 10, 0), 0.4), Label.TERRAIN, 0.5, seen=False)
    crown = cloud(lattice((20, -3, 3), (26, 3, 6), 0.4), Label.VEGETATION, seen=False)
    shades = with_borrowed_detail(Gaussians.concatenate([lawn, crown]), crown[:0], PLAN).colors[
        : len(lawn), 0
    ]
    distances_m = (lawn.means_m - torch.tensor([23, 0, 0])).norm(dim=1)
    assert shades[distances_m < 2].mean() < 0.4 < 0.48 < shades[distances_m > 8].mean() < 0.52
    assert 0.03 < shades[distances_m > 8].std() < 0.12
