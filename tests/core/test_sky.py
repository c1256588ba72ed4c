import torch

from scube.core.sky import Sky, panorama_directions


def test_each_texel_is_seen_along_its_own_direction():
    brightness = torch.rand(8, 16, 3, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(Sky(brightness).colors(3 * panorama_directions(8)), brightness, atol=1e-4)


def test_the_picture_clips_what_is_brighter_than_white():
    assert Sky(torch.tensor([[[0.2, 1.0, 3.0]]])).panorama.flatten().tolist() == [51, 255, 255]
