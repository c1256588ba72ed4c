import torch
import torch.nn.functional as F

from scube.nn.images import blur, dilate, fill, sample


def test_dilating_is_a_maximum_over_a_square():
    image = torch.rand(9, 13)
    assert torch.equal(dilate(image, 2), F.max_pool2d(image[None], 5, 1, 2)[0])


def test_blurring_is_a_mean_over_the_part_of_a_square_that_is_in_the_picture():
    image = torch.rand(9, 13, 2)
    assert torch.allclose(blur(image, 2)[4, 6], image[2:7, 4:9].mean((0, 1)))
    assert torch.allclose(blur(image, 2)[0, 0], image[:3, :3].mean((0, 1)))
    assert torch.allclose(blur(image[:2, :1], 3), image[:2, :1].mean((0, 1)))


def test_sampling_has_pixel_centres_at_halves():
    image = torch.arange(12.0).view(3, 4)
    assert torch.allclose(
        sample(image, torch.tensor([[2.5, 1.5], [1, 0.5], [-5, 9]])), torch.tensor([6, 0.5, 8])
    )


def test_a_single_column_is_filled_from_its_far_end():
    weights = (torch.arange(16) > 12).float()[:, None]
    assert torch.allclose(fill(3 * weights, weights), torch.tensor(3.0))


def test_filling_keeps_what_is_known_and_spreads_the_nearest_of_it():
    image, weights = torch.full((30, 61), 99.0), torch.zeros(30, 61)
    image[:, :5], image[:, -5:] = 0, 1
    weights[:, :5] = weights[:, -5:] = 1
    filled = fill(image, weights)
    assert torch.equal(filled[weights == 1], image[weights == 1])
    assert filled[15, 6] < 0.1 and 0.3 < filled[15, 30] < 0.7 and 0.9 < filled[15, 54] <= 1
