import pytest
import torch

import scube
from scube.text.rig import rig_cameras, rig_rays
from scube.text.seams import Seams
from scube.text.words import phrases_of

pytestmark = pytest.mark.usefixtures("few_steps")


def front(prompt, **options):
    return scube.draw(prompt, model="built-in", **options).capture.views[0].image.float()


def test_a_seed_repeats_a_street_and_another_gives_another():
    first, again, other = (front("a suburban street", seed=seed) for seed in (1, 1, 2))
    assert first.equal(again) and (first - other).abs().mean() > 5 and first.shape[1] >= 384


def test_the_hour_the_weather_and_a_negative_prompt_show():
    day, night, snow = (front(f"a country road {words}") for words in ("at noon", "at night", "in the snow"))
    assert night[:100].mean() < day[:100].mean() / 2
    assert snow[330:].mean() > day[330:].mean() + 10
    assert front("a country road", negative="at night").mean() > front("a country road").mean() + 10


def test_joining_leaves_agreeing_views_alone_and_makes_others_agree():
    seams, agreeing = Seams(rig_cameras(64)), rig_rays(64)
    assert torch.allclose(seams.joined(agreeing), agreeing, atol=0.01)
    joined = seams.joined(agreeing + torch.tensor([0.0, 1, 2])[:, None, None, None])
    for (view, _, inside, _, _), theirs in zip(seams.overlaps, seams.neighbours(joined), strict=True):
        assert (joined[view][inside] - theirs).abs().mean() < 0.02


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_draws_the_street_that_the_cpu_does():
    on_cpu, on_gpu = (scube.draw("an avenue", model="built-in", device=device) for device in ("cpu", "cuda"))
    assert (
        on_cpu.capture.views[0].image.float().mean() - on_gpu.capture.views[0].image.float().mean()
    ).abs() < 10


@pytest.mark.parametrize(
    ("prompt", "phrases"),
    [
        ("a long snowy road, at dusk.", ["a long snowy", "long snowy road", "at dusk"]),
        ("?!", [""]),
        ("", [""]),
    ],
)
def test_a_prompt_is_read_in_runs_of_words_within_its_clauses(prompt, phrases):
    assert phrases_of(prompt) == phrases
