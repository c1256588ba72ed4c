"""The pieces of HTML on the page. Whatever comes from a visitor passes through `escape` here."""

import posixpath
from collections.abc import Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote, urlencode

from demo import job, palette

VIEWER_FOLDER = Path(__file__).resolve().parent / "viewer"

STEP_TITLES = {
    "capture": "Reading photos",
    "perception": "Estimating depth",
    "geometry": "Completing the street",
    "appearance": "Placing splats",
    "files": "Writing files",
    "video": "Rendering video",
}

HEADER = """
<header class="masthead">
  <h1>SCube</h1>
  <p>A few street photos in, a 3D scene out. Walk through it, see it from above and download it.</p>
</header>
"""

UPLOAD_HELP = """
<p class="help">One photo, or several taken from one spot while turning from left to right. JPEG, PNG, HEIC
or a zip, with a <code>transforms.json</code> if you have one. A saved <code>scene.safetensors</code> opens
again.</p>
"""

PLACEHOLDER = '<div class="stage placeholder">Your scene will appear here.</div>'

# On a phone the results lie below the form, out of sight.
REVEAL_RESULTS = """() => {
  const status = document.getElementById("status");
  if (status.getBoundingClientRect().top > innerHeight / 2) status.scrollIntoView({ behavior: "smooth" });
}"""


def viewer(served_file: Path) -> str:
    """The viewer, opened on a file that Gradio serves. Both addresses are relative, to suit any proxy."""
    folder_url, file_url = (
        f"gradio_api/file={quote(path.as_posix())}" for path in (VIEWER_FOLDER, served_file)
    )
    source = f"{folder_url}/index.html?{urlencode({'scene': posixpath.relpath(file_url, folder_url)})}"
    return f'<iframe class="stage" title="3D viewer" src="{source}" allow="fullscreen"></iframe>'


def steps(current: str | None = None) -> str:
    """The job's steps, with those before the current one marked as done."""
    done = job.STEPS[: job.STEPS.index(current)] if current else ()
    states = dict.fromkeys(done, 'class="done"') | {current: 'aria-current="step"'}
    items = (
        f"<li {states.get(step, '')}>{STEP_TITLES.get(step, step.capitalize())}</li>" for step in job.STEPS
    )
    return f'<ol class="steps">{"".join(items)}</ol>'


def note(sentence: str) -> str:
    """Where a job stands, when it is in none of its steps."""
    return f'<p class="note" role="status">{escape(sentence)}</p>'


def problem(sentence: str) -> str:
    """Why a job failed."""
    return f'<p class="problem" role="alert">{escape(sentence)}</p>'


def assumptions(sentences: Sequence[str]) -> str:
    """What the pipeline had to guess, if anything."""
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
    return items and f'<h2>What was assumed</h2><ul class="assumptions">{items}</ul>'


def pictures_heading() -> str:
    """The title of the pictures of each view, with the key to their colours."""
    near_m, far_m = palette.DEPTH_RANGE_M
    ramp = ", ".join(f"rgb{color}" for color in palette.DEPTH_COLORS)
    keys = [f'<span>{near_m:g} m <i class="ramp" style="--colors: {ramp}"></i> {far_m:g} m</span>']
    keys += [
        f'<span><i style="background: rgb{color}"></i> {name}</span>'
        for name, color in zip(palette.CLASS_NAMES, palette.CLASS_COLORS, strict=True)
    ]
    return f'<h2>Photo, depth and classes</h2><div class="legend">{"".join(keys)}</div>'
