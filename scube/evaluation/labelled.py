"""Sky and class IoU on the labelled photos that training leaves out."""

from pathlib import Path

import torch

from scube.core.labels import UNLABELLED, Label
from scube.perception.perceiver import Perceiver
from scube.training.perception.photos import labelled_sources


@torch.no_grad()
def held_out_iou(data: Path, perceiver: Perceiver) -> dict[str, float]:
    """Each class's intersection over union, summed over all labelled pixels of all held-out photos."""
    confusion = torch.zeros(len(Label), len(Label))
    for source in labelled_sources(data, held_out=True):
        photo = source.load()
        cells = perceiver.decode(photo.view, perceiver.encode(photo.view))
        predicted = perceiver.finish(photo.view, cells, cells.valid > 0).labels.cpu()
        known = photo.labels != UNLABELLED
        pairs = photo.labels[known].long() * len(Label) + predicted[known]
        confusion += pairs.bincount(minlength=confusion.numel()).view_as(confusion)
    iou = _iou(confusion)
    # Labels cover a bare tree with one blot, sky and all, where the matte finds the sky between its twigs.
    without_trees = _iou(confusion.index_fill(0, torch.tensor(Label.VEGETATION), 0))
    scores = {label.name.lower(): float(iou[label]) for label in Label if confusion[label].any()}
    return scores | {"sky, trees aside": float(without_trees[Label.SKY])}


def _iou(confusion: torch.Tensor) -> torch.Tensor:
    return confusion.diag() / (confusion.sum(0) + confusion.sum(1) - confusion.diag())
