import torch

from scube.appearance.optimisation import STEPS_PER_PHOTO, Optimisation
from scube.render.rasterize import rasterize
from tests.appearance.photos import build, exact_view, score


@torch.no_grad()
def test_optimising_nears_the_photo_keeps_other_views_and_leaves_the_imagined_alone():
    (view, evidence), later = exact_view(), exact_view(ahead_m=1.5)[0]
    draft, sky = build(view, evidence)
    optimisation = Optimisation(draft.gaussians, sky, rasterize)
    for _ in range(STEPS_PER_PHOTO):
        optimisation.step(draft.photos[0])
    fitted = optimisation.gaussians()
    assert score(fitted, sky, view) > score(draft.gaussians, sky, view) + 2
    assert score(fitted, sky, later) > score(draft.gaussians, sky, later) - 0.3
    assert torch.equal(fitted[~fitted.seen].colors, draft.backings[0].colors)
