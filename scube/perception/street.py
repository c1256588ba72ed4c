"""Telling whether photos show a street at all, so that a flower or a lake gets no road invented."""

from collections.abc import Sequence
from dataclasses import replace

from scube.core.labels import Label
from scube.nn.images import dilate, resize
from scube.perception.cells import Cells
from scube.perception.placing import Glance

PAVING = slice(Label.ROAD, Label.SIDEWALK + 1)
LEAST_PAVING = 0.02  # The share of some photo.
LEAST_GRAIN = 0.5  # In levels of 255. A flat colour is a backdrop, however much it looks like asphalt.
NO_STREET = "No road or pavement was seen, so the scene holds only what the photos show."


def shows_street(glances: Sequence[Glance]) -> bool:
    return any(glance.sighting and _paved_share(glance) > LEAST_PAVING for glance in glances)


def without_paving(cells: Cells) -> Cells:
    """The cells, with what looked like road or pavement classed as other."""
    classes = cells.classes.clone()
    classes[..., Label.OTHER] += classes[..., PAVING].sum(-1)
    classes[..., PAVING] = 0
    return replace(cells, classes=classes)


def _paved_share(glance: Glance) -> float:
    paved = (glance.cells.classes[..., PAVING].sum(-1) * glance.cells.valid > 0.5).cpu()
    grey = resize(glance.view.image.float().mean(-1), *paved.shape)
    return float((paved & (dilate(grey, 1) + dilate(-grey, 1) > LEAST_GRAIN)).float().mean())
