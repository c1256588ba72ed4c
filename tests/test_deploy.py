"""`scube deploy`, from a small git checkout to a stand-in for the Hub on loopback."""

import base64
import json
import re
import subprocess
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import HfApi, RepoCard
from typer.testing import CliRunner

import scube
from scube import deploy
from scube.cli import app

TOKEN = "hf_made_up"
SPACE = "someone/streets"
APP = [*deploy.APP_FILES, "scube/pipeline.py", "demo/viewer/main.js", "weights/a.safetensors"]


class Hub(BaseHTTPRequestHandler):
    """The routes that a deploy uses. The server has `requests`, and one Space's `settings` and `files`."""

    def do_GET(self):
        self.server.requests.append(self.path)
        if self.server.files is None:
            return self.answer(404, {"error": "Repository not found"})
        self.answer(
            200, [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in self.server.files]
        )

    def do_POST(self):
        hub, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        hub.requests.append(self.path)
        if self.headers["Authorization"] != f"Bearer {hub.token}":
            self.answer(401, {"error": "Invalid credentials"})
        elif self.path == "/api/repos/create" and hub.files is not None:
            self.answer(409, {"error": "You already created this space repo"})
        elif self.path == "/api/repos/create":
            hub.settings, hub.files = json.loads(body), {".gitattributes": b""}
            self.answer(200, {"url": f"{hub.address}/spaces/{SPACE}"})
        elif self.path == f"/api/spaces/{SPACE}/preupload/main":
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            self.answer(
                200, {"files": [{"path": file["path"], **plain} for file in json.loads(body)["files"]]}
            )
        elif self.path == f"/api/spaces/{SPACE}/commit/main":
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    hub.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del hub.files[line["value"]["path"]]
            self.answer(200, {"commitUrl": f"{hub.address}/spaces/{SPACE}/commit/1", "commitOid": "1"})
        else:
            self.answer(200 if self.path == "/api/validate-yaml" else 404, {})

    def answer(self, status, content):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.address, hub.token, hub.requests, hub.files = (
            f"http://127.0.0.1:{hub.server_port}",
            TOKEN,
            [],
            None,
        )
        monkeypatch.setattr(deploy, "HfApi", partial(HfApi, hub.address, TOKEN))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        yield hub
        hub.shutdown()


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """The app's files, among private ones both tracked and not."""
    for name in [*APP, ".env", "notes.md", "runs/a.safetensors", "scube/token.txt", "examples/home/me.jpg"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "weights/link.json").symlink_to(tmp_path / ".env")
    for command in (["init"], ["add", ".", ":!examples"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setattr(deploy, "gather", partial(deploy.gather, tmp_path))
    return tmp_path


def run(*options):
    return CliRunner().invoke(app, ["deploy", *options], catch_exceptions=False)


def test_makes_a_private_zero_gpu_space_of_the_apps_tracked_files_alone(hub, checkout):
    assert run(SPACE).stdout.endswith(f"{hub.address}/spaces/{SPACE}\n")
    assert hub.settings.items() >= {"visibility": "private", "sdk": "gradio", "hardware": "zero-a10g"}.items()
    assert sorted(hub.files) == sorted([*APP, ".gitattributes"])
    assert hub.files["app.py"] == b"app.py" and b"\ntorch>=2.8,<2.12\n" in hub.files["requirements.txt"]


def test_visibility_and_hardware_can_be_chosen(hub, checkout):
    run(SPACE, "--public", "--hardware", "cpu-basic")
    assert (hub.settings["visibility"], hub.settings["hardware"]) == ("public", "cpu-basic")


def test_a_dry_run_lists_the_files_and_sends_nothing(hub, checkout):
    finished = run(SPACE, "--dry-run")
    assert finished.stdout.split() == sorted(APP) and hub.requests == []
    assert "examples/home/me.jpg is left out" in finished.stderr


def test_an_update_replaces_the_app_and_keeps_the_owners_other_files(hub, checkout):
    hub.files = {"scube/pipeline.py": b"old", "scube/gone.py": b"old", "packages.txt": b"mine"}
    run(SPACE, "--update")
    assert sorted(hub.files) == sorted([*APP, "packages.txt"]) and b"old" not in hub.files.values()


@pytest.mark.parametrize(
    ("files", "options", "sentence"),
    [
        ({"scube/pipeline.py": b"old"}, [SPACE], "exists already; add --update"),
        ({"app.py": b"a chatbot"}, [SPACE, "--update"], "holds something other than SCube"),
        (None, [SPACE, "--update"], "There is no Space"),
        (None, [SPACE, "--update", "--public"], "keeps a Space's visibility"),
        (None, [SPACE, "--hardware", "abacus"], "There is no hardware"),
        (None, ["streets"], "names no owner"),
        (None, ["my own/streets"], "not the name of a Space"),
    ],
)
def test_a_refusal_is_one_sentence_and_changes_nothing(hub, checkout, files, options, sentence):
    hub.files = files and dict(files)
    with pytest.raises(scube.ScubeError, match=sentence):
        run(*options)
    assert hub.files == files


def test_a_wrong_token_says_how_to_log_in(hub, checkout):
    hub.token = "hf_another"
    with pytest.raises(scube.ScubeError, match="hf auth login"):
        run(SPACE)


def test_an_installed_copy_says_to_deploy_from_a_clone(tmp_path):
    with pytest.raises(scube.ScubeError, match="deploy from a git clone"):
        deploy.gather(tmp_path)


def test_the_readme_describes_a_space_with_the_tested_gradio():
    card = RepoCard.load(deploy.CHECKOUT / "README.md").data
    tested = re.search(r"^gradio==(.+)", (deploy.CHECKOUT / "constraints.txt").read_text(), re.MULTILINE)[1]
    assert (card.sdk, card.sdk_version, card.python_version, card.app_file) == (
        "gradio",
        tested,
        "3.12",
        "app.py",
    )


@pytest.mark.skipif(not (deploy.CHECKOUT / ".git").exists(), reason="not a git clone")
def test_nothing_that_the_app_reads_is_left_behind():
    command = ["git", "ls-files", "scube", "demo", "weights", "examples"]
    tracked = subprocess.run(command, cwd=deploy.CHECKOUT, check=True, capture_output=True, text=True).stdout
    assert {name for name in tracked.splitlines() if (deploy.CHECKOUT / name).exists()} <= set(
        deploy.gather().files
    )
