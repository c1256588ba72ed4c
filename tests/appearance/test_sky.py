from dataclasses import replace

import numpy as np
import torch

from scube.appearance.layers import separate
from scube.appearance.sky import paint_sky
from scube.appearance.sky_decoder import SkyDecoder, spread
from scube.training.appearance.sky_recipe import procedural_sky, random_coverage
from tests.appearance.photos import build, exact_view, exposed


def test_the_sky_is_filled_all_round_without_a_seam_and_holds_no_buildings():
    view, evidence = exact_view()
    above = build(view, evidence)[1].brightness[:480].float()
    assert above.mean(-1).min() > view.image[evidence.sky == 1].float().mean(-1).min() / 255 - 0.25
    assert (above[:, 0] - above[:, -1]).abs().max() < 0.01
    assert above[0].std(0).max() < 0.01


@torch.no_grad()
def test_the_decoder_guesses_unseen_skies_better_than_spreading_their_colours():
    decoder, rng, errors = SkyDecoder.load(), np.random.default_rng(0), torch.zeros(2)
    for seed in range(3_000_000, 3_000_300):
        sky, seen = procedural_sky(seed), random_coverage(rng)
        shown = sky * (seen > 0)[..., None]
        errors += torch.stack([(guess(shown, seen) - sky).abs().mean() for guess in (decoder, spread)])
    assert errors[0] < 0.9 * errors[1]


@torch.no_grad()
def test_a_burnt_out_photo_leaves_its_neighbours_sky_alone():
    (front, front_maps), (left, left_maps) = exact_view(), exact_view(45)
    gain = torch.full((3,), 4.0)
    photos = [separate(front, front_maps, torch.ones(3)), separate(exposed(left, [4.0] * 3), left_maps, gain)]
    colors = paint_sky(photos, SkyDecoder.load()).colors(front.camera.rays())
    assert (colors - front.image / 255)[front_maps.sky == 1].abs().mean() < 0.02


def test_a_photo_with_no_sky_gets_a_plain_one():
    view, evidence = exact_view()
    above = build(view, replace(evidence, sky=0 * evidence.sky))[1].brightness[:480].float()
    assert above.std((0, 1)).max() < 0.01 and above.mean() > 0.5


@torch.no_grad()
def test_the_photos_frame_does_not_show_in_a_sky_that_darkens_towards_it():
    view, evidence = exact_view()
    shades = torch.linspace(-2.5, 2.5, view.camera.height).sigmoid()[:, None, None]
    view = replace(view, image=(255 * shades).byte().expand_as(view.image))
    open_sky = replace(evidence, sky=torch.ones_like(evidence.sky))
    sky = paint_sky([separate(view, open_sky, torch.ones(3))], SkyDecoder.load())
    top, above = (sky.colors(replace(view.camera, cy=view.camera.cy + up_px).rays()[0]) for up_px in (0, 12))
    assert (top - above).abs().mean() < 0.01


def test_the_sky_above_a_photo_goes_on_in_the_colour_of_its_top():
    colors = torch.linspace(0, 1, 32)[:, None, None].expand(32, 128, 3)
    seen = torch.zeros(32, 128)
    seen[20:, 50:70] = 1
    assert (spread(colors, seen)[:20] - colors[20]).abs().max() < 0.02
