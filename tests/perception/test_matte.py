import torch

from scube.core.labels import Label
from scube.perception.matte import Matte


def test_a_dark_tree_top_against_a_deep_blue_sky_is_no_sky():
    rows, columns = torch.meshgrid(torch.arange(160), torch.arange(160), indexing="ij")
    tree = (columns - 80).abs() < (rows - 40) / 3
    image = torch.where(tree[..., None], torch.tensor([0.16, 0.2, 0.12]), torch.tensor([0.2, 0.65, 1.0]))
    classes = torch.eye(len(Label))[torch.where(tree[2::4, 2::4], Label.VEGETATION, Label.SKY)]
    sky = Matte.load().predict(image, classes)
    assert sky[tree].max() < 0.1 and sky[~tree].mean() > 0.98
