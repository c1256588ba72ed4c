from dataclasses import replace

import torch

from scube.appearance.borders import with_borders_blended
from scube.core.labels import Label
from scube.core.tiles import Tile
from tests.scenes import make_scene


def imagined_ground(from_m, grey):
    means_m = (
        torch.cartesian_prod(from_m + 0.4 * torch.arange(40), 0.4 * torch.arange(40), torch.zeros(1)) + 0.2
    )
    ground = make_scene().gaussians[torch.zeros(len(means_m), dtype=torch.long)]
    never = torch.zeros_like(ground.seen)
    labels, colors = torch.full_like(ground.labels, Label.TERRAIN), torch.full_like(means_m, grey)
    return replace(ground, means_m=means_m, colors=colors, labels=labels, seen=never, midground=never)


def test_two_tiles_grounds_meet_without_a_step_and_keep_their_colour_farther_off():
    tiles = [Tile(torch.tensor([x_m, -40, -13]), [], torch.zeros(1, 3)) for x_m in (-40.0, -20.0)]
    parts = with_borders_blended([imagined_ground(0, 0.2), imagined_ground(16, 0.6)], tiles)
    across = torch.cat([part.colors[20::40, 0] for part in parts])
    assert across.diff().abs().max() < 0.03
    assert torch.allclose(across[[0, -1]], torch.tensor([0.2, 0.6]))
