from dataclasses import replace

import pytest
import torch

from scube.core.capture import Capture
from scube.core.errors import ScubeError
from scube.core.evidence import ViewEvidence
from scube.core.labels import Label
from scube.evaluation.metrics import psnr
from scube.nn.images import resize
from scube.perception.mvsplat import matcher
from scube.perception.mvsplat.alone import splat_photos
from scube.render.rasterize import rasterize
from tests.perception.mvsplat.photos import median_error, shipped, shot


def splat(*shots):
    """MVSplat's result, given true classes and sky but a depth of 1 m."""
    views = tuple(view for view, _ in shots)
    ones = [torch.ones_like(photo.sky) for _, photo in shots]
    evidence = tuple(
        ViewEvidence(one, one, photo.labels, photo.sky, one > 0)
        for one, (_, photo) in zip(ones, shots, strict=True)
    )
    capture = Capture(views, torch.eye(4, dtype=torch.float64), posed=True, height_known=True)
    return splat_photos(shipped(), capture, evidence, [view.image / 255 for view in views])


def test_two_photos_give_their_depth_and_the_view_between_them():
    capture, evidence, gaussians = splat(shot(), shot(2.0, 0.5))
    assert not capture.assumptions
    assert median_error(evidence[0].depth_m, shot()[1].depth_m) < 0.06
    assert gaussians.midground.any() and not gaussians.midground.all()
    assert (gaussians.labels != Label.SKY).all()

    between, truth = shot(1.0, 0.25)
    drawn, solid = rasterize(gaussians, between.camera), truth.sky == 0
    copied = psnr(shot()[0].image / 255, between.image / 255, solid)
    assert drawn.alpha[solid].mean() > 0.9
    assert psnr(drawn.color, between.image / 255, solid) > copied + 4


def test_photos_of_several_sizes_are_matched_a_few_at_a_time(monkeypatch):
    monkeypatch.setattr(matcher, "VIEWS_AT_ONCE", 2)
    view, photo = shot(0.0, 0.5)
    small = replace(
        view,
        camera=view.camera.resized(216, 128),
        image=resize(view.image.float(), 128, 216).byte(),
        valid=view.valid[::2, ::2],
    )
    photo = replace(photo, **{name: getattr(photo, name)[::2, ::2] for name in ("depth_m", "labels", "sky")})
    _, evidence, _ = splat(shot(), shot(3.0), (small, photo))
    assert median_error(evidence[2].depth_m, photo.depth_m) < 0.06


def test_one_photo_is_refused_by_name():
    with pytest.raises(ScubeError, match=r"0\.0_0\.0_0\.0\.png is the only one"):
        splat(shot())


def test_a_turn_on_the_spot_is_built_with_a_note():
    capture, _, gaussians = splat(shot(), shot(0.0, 0.0, 20.0))
    assert "had to guess" in capture.assumptions[0] and "0.0_0.0_20.0.png" in capture.assumptions[0]
    assert gaussians.means_m.isfinite().all()
