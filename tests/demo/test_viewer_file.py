import json
from dataclasses import replace

import scube
from demo import viewer_file
from tests.scenes import make_scene, random_gaussians


def scene_of(count):
    """Random Gaussians, which compress worse than any real scene."""
    street = scube.Scene(**vars(make_scene()))
    return replace(street, gaussians=random_gaussians(count, street.capture.views[0].camera))


def records(packed):
    while packed:
        end = 4 + int.from_bytes(packed[:4], "little")
        yield packed[4:end]
        packed = packed[end:]


def splat_counts(packed):
    return [part["count"] for part in json.loads(next(records(packed)))["parts"] if part["kind"] == "splats"]


def test_the_first_megabyte_holds_a_whole_part_and_every_splat_follows():
    packed = viewer_file.pack(scene_of(60_000))
    header, first, *_ = records(packed)
    assert len(header) + len(first) < 1_000_000
    assert len(splat_counts(packed)) == 2 and sum(splat_counts(packed)) == 60_000


def test_a_scene_too_large_for_the_file_is_thinned(monkeypatch):
    monkeypatch.setattr(viewer_file, "MAX_BYTES", 1_200_000)
    monkeypatch.setattr(viewer_file, "PART_SPLATS", 5000)
    packed = viewer_file.pack(scene_of(80_000))
    assert 1_050_000 < len(packed) <= 1_200_000 and sum(splat_counts(packed)) < 80_000


def test_a_scene_of_nothing_but_sky_can_be_packed():
    empty = scene_of(0)
    empty = replace(empty, voxels=empty.voxels[empty.voxels.spans == 0])
    assert splat_counts(viewer_file.pack(empty, empty.lidar().sweep())) == [0]
