import torch

from scube.core.evidence import ViewEvidence
from scube.core.labels import Label
from scube.core.tiles import place_grid
from scube.perception.lifting import lift
from tests.perception.readings import capture_of, read_street, street_camera


def lifted(wall_m):
    cells = read_street(street_camera(), wall_m)
    labels = cells.classes.argmax(-1).byte()
    labels[:5] = Label.SKY
    evidence = ViewEvidence(
        cells.depth_m, cells.depth_spread, labels, (labels == Label.SKY).float(), cells.valid > 0
    )
    return lift(capture_of(cells.camera), (evidence,))


def test_voxels_lie_on_the_surfaces_with_their_classes():
    voxels = lifted(30)
    road, wall = (voxels.centers_m[voxels.labels == label] for label in (Label.ROAD, Label.BUILDING))
    assert len(road) + len(wall) == len(voxels.indices.unique(dim=0)) == len(voxels)
    assert road[:, 2].abs().max() < 0.051
    assert (wall[:, :2].norm(dim=1) - 30).abs().max() < 0.08


def test_what_lies_beyond_the_grid_is_left_out():
    assert (lifted(200).labels == Label.ROAD).all()


def test_the_grid_lies_ahead_of_a_front_rig_and_around_a_ring():
    front, ring = ([street_camera(yaw=yaw) for yaw in yaws] for yaws in ((0, 90, -90), (0, 120, -120)))
    assert torch.allclose(place_grid(front)[:2], torch.tensor([-10.24, -51.2]))
    assert torch.allclose(place_grid(ring)[:2], torch.tensor([-51.2, -51.2]))
