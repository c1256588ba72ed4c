"""Uploads the web app of a checkout to a Hugging Face Space.

Only files that git tracks and that the app needs ever leave the machine. A Space that exists is changed only
when that was asked for and it holds SCube.
"""

import subprocess
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi, SpaceHardware
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import httpx, validate_repo_id

from scube.core.errors import ScubeError

CHECKOUT = Path(__file__).resolve().parents[1]
APP_FILES = ("README.md", "LICENSE", "app.py", "requirements.txt")
APP_FOLDERS = {  # With the kinds of file that each may give. A star also matches folders.
    "scube": ("*.py",),
    "demo": ("*.py", "*.js", "*.glsl", "*.css", "*.html"),
    "weights": ("*.safetensors", "*.json", "*.md"),
    "examples": ("*.jpg", "*.json"),
    "docs": ("*.md", "*.jpg"),
}
FINGERPRINT = "scube/pipeline.py"  # A Space with this file holds SCube.
NEW_SPACE_FILES = {".gitattributes", "README.md"}  # What the Hub puts in a Space that it has just made.
# Added to requirements.txt whatever the hardware, so that it can be changed without another upload.
ZERO_GPU_TORCH = b"\n# The releases that ZeroGPU supports.\ntorch>=2.8,<2.12\n"


@dataclass(frozen=True)
class Upload:
    """What a deploy would send."""

    files: dict[str, bytes]  # By path in the Space.
    untracked: list[str]  # Files that look like the app's, but that git does not track.


def gather(checkout: Path = CHECKOUT) -> Upload:
    """The app's files as they are now, with any changes that are not committed yet."""
    tracked = _app_files(checkout, "--cached")
    if missing := [name for name in (*APP_FILES, FINGERPRINT) if name not in tracked]:
        raise ScubeError(f"{checkout} has no tracked {missing[0]}; deploy from a git clone of SCube.")
    files = {name: (checkout / name).read_bytes() for name in tracked}
    files["requirements.txt"] += ZERO_GPU_TORCH
    return Upload(files, _app_files(checkout, "--others", "--exclude-standard"))


def check_space(space: str, hardware: str | None) -> None:
    """Refuse what the Hub would, without asking it."""
    try:
        validate_repo_id(space)
    except HFValidationError as error:
        raise ScubeError(f"'{space}' is not the name of a Space; write it as OWNER/NAME.") from error
    if "/" not in space:
        raise ScubeError(f"'{space}' names no owner; write it as OWNER/NAME.")
    if hardware and hardware not in (kinds := [kind.value for kind in SpaceHardware]):
        raise ScubeError(f"There is no hardware '{hardware}': choose from {', '.join(kinds)}.")


def deploy(
    space: str, upload: Upload, *, update: bool = False, public: bool = False, hardware: str | None = None
) -> str:
    """Make the Space, or with `update` replace the app in it, in one commit. Return its address."""
    hub = HfApi()
    try:
        if update:
            stale = _stale_files(hub, space, upload)
        else:
            stale = []
            hub.create_repo(
                space,
                repo_type="space",
                space_sdk="gradio",
                private=not public,
                space_hardware=SpaceHardware(hardware or SpaceHardware.ZERO_A10G),
            )
        additions = [CommitOperationAdd(name, content) for name, content in upload.files.items()]
        operations: list[CommitOperation] = [*map(CommitOperationDelete, stale), *additions]
        hub.create_commit(space, operations, repo_type="space", commit_message="Deploy SCube")
    except HfHubHTTPError as error:
        raise ScubeError(_refusal(space, error)) from error
    except (httpx.TransportError, ConnectionError) as error:
        raise ScubeError(f"{hub.endpoint} cannot be reached ({error}).") from error
    return f"{hub.endpoint}/spaces/{space}"


def _app_files(checkout: Path, *which: str) -> list[str]:
    """The app's share of what git lists. A link could lead to anything, and is left out."""
    try:
        command = ["git", "-C", str(checkout), "ls-files", "-z", *which]
        listed = subprocess.run(command, capture_output=True, check=True).stdout.decode().split("\0")
    except (OSError, subprocess.CalledProcessError) as error:
        raise ScubeError(
            f"git cannot list the files of {checkout}; deploy from a git clone of SCube."
        ) from error
    patterns = [*APP_FILES, *(f"{folder}/{kind}" for folder, kinds in APP_FOLDERS.items() for kind in kinds)]
    return [
        name
        for name in listed
        if any(fnmatchcase(name, pattern) for pattern in patterns)
        and (checkout / name).is_file()
        and (checkout / name).resolve() == checkout.resolve() / name
    ]


def _stale_files(hub: HfApi, space: str, upload: Upload) -> list[str]:
    """What an earlier deploy left in the app's own folders. Anything else in the Space stays."""
    present = set(hub.list_repo_files(space, repo_type="space"))
    if FINGERPRINT not in present and not present <= NEW_SPACE_FILES:
        raise ScubeError(
            f"{space} holds something other than SCube, so it was left alone; choose another name."
        )
    return sorted(name for name in present - upload.files.keys() if name.partition("/")[0] in APP_FOLDERS)


def _refusal(space: str, error: HfHubHTTPError) -> str:
    match error.response.status_code:
        case 401 | 403:
            return f"The Hub does not let you write to {space}; run `hf auth login` with a token that may."
        case 404:
            return f"There is no Space {space} to update; leave out --update to make it."
        case 409:
            return f"{space} exists already; add --update to replace the SCube in it, or choose another name."
        case status:
            return f"The Hub refused {space} ({error.server_message or f'status {status}'})."
