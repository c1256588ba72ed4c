from dataclasses import replace

import torch

from scube.appearance.backing import back_gaps, clear_sight, out_of_the_way
from scube.appearance.layers import separate
from scube.core.camera import pose_from_angles
from scube.core.capture import View
from scube.core.evidence import ViewEvidence
from scube.core.labels import Label
from tests.appearance.clouds import cloud
from tests.perception.readings import street_camera

CAMERA = street_camera(size=(384, 256))


def wall_behind(label, columns):
    """A black wall 40 m away, and a white thing 10 m away in these columns."""
    near = torch.zeros(256, 384, dtype=torch.bool)
    near[:, columns] = True
    everything, labels = near | True, torch.where(near, label, Label.BUILDING).byte()
    view = View("wall.png", CAMERA, (255 * near).byte()[..., None].expand(-1, -1, 3), everything)
    return view, ViewEvidence(40.0 - 30 * near, 0.1 * everything, labels, 0.0 * near, everything)


def test_a_wide_lorry_is_not_its_own_background():
    view, evidence = wall_behind(Label.VEHICLE, slice(90, 290))
    backing = back_gaps(separate(view, evidence, torch.ones(3)), evidence)
    assert (backing.labels == Label.VEHICLE).any()
    assert backing.colors.max() < 0.05 and backing.means_m[:, 0].min() > 39


def test_what_a_pole_hides_from_a_later_photo_still_moves_behind_its_wall():
    later = replace(CAMERA, camera_to_scene=pose_from_angles((20, 0, 1.6)))
    sight = clear_sight(later, wall_behind(Label.POLE, slice(188, 196))[1])
    backing = cloud(torch.tensor([[40.0, 0, 1.6]]), Label.BUILDING, seen=False)
    assert out_of_the_way(backing, CAMERA, [sight]).means_m[0, 0] > 60


def test_a_tree_leaves_no_ghost_in_the_sky_above_a_far_wall():
    view, evidence = wall_behind(Label.VEGETATION, slice(180, 204))
    sky = torch.arange(256)[:, None] < torch.where(evidence.labels == Label.BUILDING, 112, 88)
    evidence = replace(evidence, sky=sky.float(), labels=evidence.labels.masked_fill(sky, Label.SKY))
    backing = back_gaps(separate(view, evidence, torch.ones(3)), evidence)
    far = backing[(backing.labels == Label.VEGETATION) & (backing.means_m[:, 0] > 30)]
    assert 100 < CAMERA.project(far.means_m)[0][:, 1].min() < 130
