import pytest
import torch

from scube.core.labels import Label
from scube.geometry.coarse import to_dense, to_sparse
from scube.nn.diffusion import make_scheduler, sample, signal_and_noise, velocity
from scube.nn.sparse import SparseGrid


def test_velocity_is_the_schedulers_own():
    clean, noise, timesteps = torch.randn(3, 5), torch.randn(3, 5), torch.tensor([100, 500, 999])
    scheduler = make_scheduler()
    noisy = scheduler.add_noise(clean, noise, timesteps)
    torch.testing.assert_close(
        velocity(noisy, clean, timesteps[:, None]), scheduler.get_velocity(clean, noise, timesteps)
    )


@pytest.mark.parametrize("eta", [0, 1])
def test_an_exact_denoiser_samples_both_modes_and_nothing_between(eta):
    def denoise(latents, timestep):
        signal, noise = signal_and_noise(timestep)
        return velocity(latents, (signal * latents / noise**2).tanh(), timestep)

    samples = sample(denoise, lambda: torch.randn(2000), steps=8, eta=eta)
    assert ((samples.abs() - 1).abs() < 0.05).float().mean() > 0.97
    assert abs(samples.mean()) < 0.1


def test_sparse_latents_survive_being_made_dense():
    grid = SparseGrid((torch.rand(4, 5, 6) < 0.3).nonzero())
    latents = torch.randn(len(grid), 8)
    restored, restored_grid = to_sparse(to_dense(latents, grid, torch.zeros(16, 20, 24, dtype=torch.uint8)))
    assert torch.equal(restored_grid.coordinates, grid.coordinates) and torch.allclose(restored, latents)


def test_the_last_channel_fills_a_house_from_its_floor_to_its_roof():
    labels = torch.zeros(8, 4, 16, dtype=torch.uint8)
    labels[:, :, 4], labels[:4, :, 12] = Label.TERRAIN, Label.BUILDING
    indoors = to_dense(torch.zeros(0, 8), SparseGrid(torch.zeros(0, 3, dtype=torch.long)), labels)[..., -1]
    assert (indoors[:, 0] > 0).tolist() == [[False, True, True, False], [False] * 4]
