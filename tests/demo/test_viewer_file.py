from dataclasses import replace

from demo import viewer_file
from tests.scenes import make_scene


def test_a_splat_takes_24_bytes():
    scene = make_scene()
    smaller = replace(scene, gaussians=scene.gaussians[:-100])
    assert len(viewer_file.pack(scene)) - len(viewer_file.pack(smaller)) == 100 * 24
