"""`scube evaluate-text`: how well the built-in model follows prompts, and how good its views are.

The judges are linear classifiers on frozen DINOv2 features and colours. They are fitted to true pictures of
procedural streets, and never see a generated one or a prompt before they judge.
"""

import itertools
from collections.abc import Sequence
from enum import Enum
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float
from PIL import Image, ImageDraw
from rich.progress import track
from torch import Tensor

from scube.core.capture import DRAWN_VIEWS
from scube.core.labels import Label, is_ground
from scube.evaluation.prompts import held_out_prompts
from scube.evaluation.tables import write_tables
from scube.generating import load_generator
from scube.models import Models
from scube.pipeline import build_scene
from scube.scene import Scene
from scube.text.built_in import BUILT_IN
from scube.text.drawing import Wish, unheard
from scube.text.rig import SIDES_PX, rig_cameras
from scube.text.seams import Seams
from scube.training.streets.setting import Greenery, Setting, Weather
from scube.training.text.album import Album, setting_of

Rig = Float[Tensor, "view 3 side side"]  # sRGB from 0 to 1, from left to right.

JUDGED_PX = 126
CHECKING_SHARE = 0.2  # Of the true streets, on which the judges are tried and not fitted.
RIDGE = 0.15
SHEET_RESULTS, SHEET_COLUMNS, SHEET_VIEW_PX = 12, 2, 256
LEAST_GROUND, LEAST_SKY = (
    0.5,
    0.05,
)  # Of the lowest quarter of each view, and the upper half of the front one.


@torch.no_grad()
def evaluate_text(output: Path, album: Album, models: Models) -> str:
    """Write `text.md`, `text.json` and `text.jpg`, a sheet of the first results. Return the first."""
    album.fill()
    prompts, generator = held_out_prompts(), load_generator(BUILT_IN, models)
    rigs, upright = [], []
    for seed, prompt in enumerate(track(prompts, "Drawing")):
        capture = generator.draw(Wish(prompt, seed=seed), unheard)
        images = {view.name: view.image for view in capture.views}
        rigs.append(torch.stack([images[name] for name in DRAWN_VIEWS]).permute(0, 3, 1, 2) / 255)
        upright.append(_is_upright(build_scene(capture, models, "preview")))

    true = torch.stack([_looks(page["rigs"][0, :, :3] / 255, models) for page in album.pages])
    drawn = torch.stack([_looks(rig, models) for rig in rigs])
    truths = [_answers(setting_of(seed)) for seed in range(album.streets)]
    followed = {
        question: _judge(
            true, [truth[question] for truth in truths], drawn, [one[question] for one in prompts.values()]
        )
        for question in truths[0]
    }
    large = [page["large"][:3] / 255 for page in album.pages if "large" in page]
    views = {
        "Agreement, dB": np.mean([_agreement_db(rig) for rig in rigs]),
        "Sharpness, %": 100 * np.mean([*map(_gradient, rigs)]) / np.mean([*map(_gradient, large)]),
        "Upright with a scene, %": 100 * np.mean(upright),
    }
    tables = {"Right, %": followed, "Views": {f"{len(prompts)} prompts": views}}
    text = write_tables(tables, output, "text")
    _sheet([*prompts], rigs).save(output / "text.jpg", quality=82)
    return text


def _answers(setting: Setting) -> dict[str, Enum | None]:
    """A few clouds count as clear. Some trees are neither few nor many, and are left out."""
    return {
        "Street": setting.district,
        "Time of day": setting.hour,
        "Weather": Weather.CLEAR if setting.weather is Weather.CLOUDS else setting.weather,
        "Trees": None if setting.greenery is Greenery.SOME else setting.greenery,
    }


def _looks(rig: Rig, models: Models) -> Float[Tensor, " feature"]:
    """The means of the features, and the quantiles of the colours, over three bands from top to bottom."""
    small = F.interpolate(rig, JUDGED_PX, mode="bilinear", antialias=True)
    patches = models.perceiver.encoder(small.to(models.device)).float().cpu()
    bands = [band.transpose(0, 1).flatten(1) for band in small.chunk(3, dim=2)]
    colors = torch.cat([band.quantile(torch.linspace(0.05, 0.95, 7), dim=1).flatten() for band in bands])
    return torch.cat([F.adaptive_avg_pool2d(patches, (3, 1)).mean(0).flatten(), colors.repeat(8)])


def _judge(
    true: Tensor, truths: Sequence[Enum | None], drawn: Tensor, wanted: Sequence[Enum]
) -> dict[str, float]:
    """Ridge regression on the answers' indicators, in its dual form."""
    answers = [answer for answer in dict.fromkeys(truths) if answer]
    true = true[torch.tensor([truth is not None for truth in truths])]
    labels = torch.tensor([answers.index(truth) for truth in truths if truth])
    drawn, true = (
        (looks - true.mean(0)) / (true.std(0) + 1e-3) / true.shape[1] ** 0.5 for looks in (drawn, true)
    )
    checked = round(CHECKING_SHARE * len(true))
    fitted, targets = true[checked:], F.one_hot(labels[checked:], len(answers)).float()
    weights = fitted.T @ torch.linalg.solve(
        fitted @ fitted.T + RIDGE * torch.eye(len(fitted)), targets - targets.mean(0)
    )
    verdicts, checks = ((looks @ weights + targets.mean(0)).argmax(1) for looks in (drawn, true[:checked]))
    return {
        "Prompts followed": 100
        * np.mean([answers[verdict] is one for verdict, one in zip(verdicts, wanted, strict=True)]),
        "The judge on true pictures": 100 * float((checks == labels[:checked]).float().mean()),
    }


def _agreement_db(rig: Rig) -> float:
    views, seams = rig.permute(0, 2, 3, 1), Seams(rig_cameras(SIDES_PX[-1]))
    own = torch.cat([views[view][inside] for view, _, inside, _, _ in seams.overlaps])
    return float(-10 * F.mse_loss(own, torch.cat(seams.neighbours(views))).log10())


def _gradient(images: Float[Tensor, "*image 3 side side"]) -> float:
    return float(images.diff(dim=-1).abs().mean() + images.diff(dim=-2).abs().mean())


def _is_upright(scene: Scene) -> bool:
    """Whether the perception found ground below and sky above. In side views, houses may hide the sky."""
    labels = torch.stack([maps.labels for maps in scene.evidence])
    ground, sky = is_ground(labels.chunk(4, dim=1)[-1]), labels[0].chunk(2)[0] == Label.SKY
    return bool(ground.float().mean((1, 2)).min() > LEAST_GROUND and sky.float().mean() > LEAST_SKY)


def _sheet(prompts: Sequence[str], rigs: Sequence[Rig]) -> Image.Image:
    width, height = 3 * SHEET_VIEW_PX + 8, SHEET_VIEW_PX + 24
    sheet = Image.new("RGB", (SHEET_COLUMNS * width, SHEET_RESULTS // SHEET_COLUMNS * height), "white")
    places = itertools.product(range(0, sheet.height, height), range(0, sheet.width, width))
    for (top, left), prompt, rig in zip(places, prompts, rigs, strict=False):
        row = torch.cat([*F.interpolate(rig, SHEET_VIEW_PX, mode="area")], dim=2).permute(1, 2, 0)
        sheet.paste(Image.fromarray((255 * row).byte().numpy()), (left, top))
        ImageDraw.Draw(sheet).text((left, top + SHEET_VIEW_PX + 3), prompt, "black", font_size=12)
    return sheet
