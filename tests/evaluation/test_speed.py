import torch

from scube.evaluation.speed import flops, interfaces
from scube.evaluation.speed.photos import write_drive
from scube.nn.sparse import SparseConv, SparseGrid
from tests.capture.samples import read, yaws_deg


def test_sparse_convolutions_are_counted():
    grid = SparseGrid(torch.arange(30).view(10, 3))
    assert flops._operations(SparseConv(4, 6), "forward", (torch.rand(10, 4), grid)) == 10 * 27 * 4 * 6


def test_the_benchmarks_photos_are_a_posed_rig_of_the_asked_size(tmp_path):
    capture = read(write_drive(tmp_path / "rig", 2, 1200), max_side=2000)
    assert [view.camera.width for view in capture.views] == [1200, 1200]
    assert capture.posed and abs(yaws_deg(capture)[1] - yaws_deg(capture)[0] - 55) <= 1


def test_a_commands_peak_memory_is_seen():
    program = "import time; held = b'x' * 200_000_000; time.sleep(1)"
    assert 2e8 < interfaces._peak_bytes([interfaces.sys.executable, "-c", program]) < 3e8
