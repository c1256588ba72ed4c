"""The real app, as API clients meet it."""

import json
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
import torch
import trimesh
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

import scube
from tests.demo.waiting import eventually


def test_the_api_returns_the_result_folder_as_a_zip(address, photos, job_folders):
    archive = Client(address).predict([handle_file(photos[0])], fov=70, video=False, api_name="/reconstruct")
    with zipfile.ZipFile(archive) as result:
        assert json.loads(result.read("report.json"))["gaussians"] > 0
        assert "birds_eye.mp4" not in result.namelist()
    eventually(lambda: not job_folders())


def test_the_api_exports_from_a_saved_scene(address, street, tmp_path):
    street.save(tmp_path, video=False)
    client, saved = Client(address), handle_file(tmp_path / "scene.safetensors")
    assert client.view_api(return_format="dict")["named_endpoints"].keys() == {
        "/reconstruct",
        "/generate",
        "/export",
    }
    assert "vehicle" in trimesh.load(client.predict(saved, "voxels.glb", api_name="/export")).geometry
    scan = Path(client.predict(saved, "lidar.bin", api_name="/export"))
    assert scan.stat().st_size == 16 * len(street.lidar().sweep())


def test_the_manuals_client_program_runs(address, photos, street, tmp_path, monkeypatch, calls):
    manual = (Path(__file__).parents[2] / "docs/app.md").read_text()
    monkeypatch.chdir(tmp_path)
    for photo in photos:
        Path(f"{photo.stem}.jpg").write_bytes(photo.read_bytes())
    street.save("out", video=False)
    names = {}
    exec(manual.split("```python")[1].split("```")[0].replace("http://127.0.0.1:7860", address), names)
    assert zipfile.is_zipfile(names["archive"]) and names["mesh"].endswith(".glb")


def test_the_api_raises_the_sentence(address, photos):
    with pytest.raises(AppError, match="The field of view"):
        Client(address).predict([handle_file(photos[0])], fov=400, api_name="/reconstruct")


def test_an_unexpected_fault_shows_nothing_of_the_server(address, photos, monkeypatch):
    monkeypatch.setattr(scube, "reconstruct", lambda files, **options: 1 / 0)
    with pytest.raises(AppError, match=r"^Something went wrong on the server; its log has the details\.$"):
        Client(address).predict([handle_file(photos[0])], api_name="/reconstruct")


def test_a_visitor_cannot_name_another_model(address, tmp_path):
    with pytest.raises(AppError, match="not offered here"):
        Client(address).predict("a street", model=str(tmp_path), api_name="/generate")


def test_a_damaged_scene_is_named_without_the_servers_folders(address, tmp_path):
    (tmp_path / "mine.safetensors").write_text("junk")
    with pytest.raises(AppError, match=r"^mine\.safetensors is damaged"):
        Client(address).predict(handle_file(tmp_path / "mine.safetensors"), "lidar.bin", api_name="/export")


def test_eight_clients_at_once_each_get_their_own_answer(
    address, photos, street, tmp_path, monkeypatch, job_folders
):
    reconstruct = scube.reconstruct

    def stand_in(files, progress, **options):
        """Quick for photos, and the real thing for junk."""
        name = files[0].stem
        if name.startswith("junk"):
            return reconstruct(files, **options)
        if name.startswith("huge"):
            raise torch.OutOfMemoryError
        for stage in scube.STAGES:
            progress(stage)
            time.sleep(0.1)
        return replace(street, capture=replace(street.capture, assumptions=(name,)))

    monkeypatch.setattr(scube, "reconstruct", stand_in)
    jobs = {}
    for name in ("good0", "junk1", "leaving2", "good3", "huge4", "junk5", "leaving6", "good7"):
        (file := tmp_path / f"{name}.jpg").write_bytes(b"junk" if "junk" in name else photos[0].read_bytes())
        jobs[name] = Client(address).submit([handle_file(file)], video=False, api_name="/reconstruct")
    for name in ("leaving2", "leaving6"):
        jobs.pop(name).cancel()
    for name, job in jobs.items():
        if name.startswith("good"):
            with zipfile.ZipFile(job.result(timeout=120)) as result:
                assert json.loads(result.read("report.json"))["assumptions"] == [name]
        else:
            with pytest.raises(AppError, match=name if "junk" in name else "ran out of memory"):
                job.result(timeout=120)
    eventually(lambda: not job_folders())


def test_listens_on_loopback_and_serves_no_source_code(address):
    assert address.startswith("http://127.0.0.1:")
    assert httpx.get(f"{address}gradio_api/file={Path(scube.__file__)}").status_code == 403
