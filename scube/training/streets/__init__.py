"""Procedural streets at real-world sizes, with true depth, classes, voxels and captions."""

from scube.training.streets.photography import Photograph
from scube.training.streets.street import Street, make_street

__all__ = ["Photograph", "Street", "make_street"]
