import torch
from safetensors.torch import save_file

from scube.core.labels import Label
from scube.training.perception.cache import read_batch
from scube.training.perception.photos import leniency_matrix
from scube.training.perception.spotter import Spotter

CPU = torch.device("cpu")


def write_crop(path, person_label, dataset):
    """A wall, with a person whose patches have a feature of their own."""
    labels, patches = torch.full((32, 32), Label.BUILDING), 0.1 * torch.randn(8, 8, 6)
    labels[8:24, 8:24], patches[2:6, 2:6, 0] = person_label, 3
    unused = {name: torch.zeros(1) for name in ("image", "sky", "rays", "ground", "depth_m")}
    save_file(unused | {"accepted": leniency_matrix(dataset)[labels], "patches": patches}, path)
    return path


def test_a_person_labelled_as_the_wall_behind_becomes_a_person(tmp_path):
    exact = write_crop(tmp_path / "exact", Label.PERSON, "")
    coarse = write_crop(tmp_path / "coarse", Label.BUILDING, "labelmefacade")
    labels = Spotter([exact, coarse], CPU).relabel(*read_batch([coarse], CPU)).accepted[0].argmax(-1)
    assert (labels[10:22, 10:22] == Label.PERSON).all() and (labels[:5] == Label.BUILDING).all()
