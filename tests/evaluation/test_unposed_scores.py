from scube.evaluation.unposed import score_unposed
from scube.models import load_models
from tests.streets import write_clip


def test_a_clip_without_its_cameras_is_found_again(tmp_path):
    clip = write_clip(tmp_path, steps=2, cameras=("front", "front_left"), depth=False)
    scores = score_unposed(clip / "transforms.json", load_models("cpu"), "preview")
    assert scores["Step placed %"] == scores["Drive placed %"] == 100
    assert 0 < scores["Drive rotation °"] < 3 and 0 < scores["Drive focal %"] < 10
    assert 0 < scores["Drive path %"] < 15 and abs(scores["PSNR lost"]) < 2
