"""The pieces of HTML on the page. Whatever comes from a visitor passes through `escape` here."""

import math
import posixpath
from collections.abc import Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote

import scube
from demo import palette
from demo.events import Progress
from demo.offline import VIEWER_FOLDER

STEP_TITLES = {
    "text": "Drawing the views",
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
  <p>A few street photos or a sentence in, a 3D scene out. Walk through it, fly over it, download it.</p>
</header>
"""

UPLOAD_HELP = """
<p class="help">One photo or several, a video, a 360° panorama or a zip; JPEG, PNG or HEIC. Add camera poses
if you have them. A saved <code>scene.safetensors</code> opens again.</p>
"""

PROMPT_HELP = """
<p class="help">Say what kind of street, the time of day, the weather and how many trees. <b>New pictures
only</b> lets you choose the views before a scene is made of them. Or click an example:</p>
"""

ORDER_HELP = """
<p class="help"><b>Order.</b> Photos that overlap find their own places. If none do, drag them in the
list above into their order from left to right. Poses, and names such as <code>front_left</code>, win.</p>
"""

FILES_HELP = """
<p class="help"><code>viewer.html</code> is this 3D view in one file, which opens offline.
<code>scene.ply</code> and <code>scene.spz</code> open in other splat viewers.
<code>scene.safetensors</code> opens here again, and contains your photos.</p>
"""

STAGE = f"""
<div class="stage">
  <div class="welcome">
    {Path(__file__).with_name("welcome.html").read_text(encoding="utf-8")}
    <p class="idle"><b>Your scene will appear here.</b>
      Click an example, add your own photos, or describe a street.</p>
    <p class="working"><b>Building your scene.</b> A preview comes first.</p>
  </div>
  <iframe title="3D viewer" allow="fullscreen" hidden></iframe>
  <p class="badge">Preview: only what the photos show</p>
</div>
"""

# Only the part after # differs between a preview and its scene, so the viewer stays and keeps its camera.
SHOW_IN_VIEWER = """(address) => {
  const frame = document.querySelector(".stage iframe");
  frame.hidden = !address;
  frame.contentWindow.location.replace(address ? new URL(address, document.baseURI) : "about:blank");
  frame.dataset.address = address;
}"""

READ_VIEWPOINT = """() => document.querySelector(".stage iframe").contentWindow.viewpoint?.() ?? ''"""

# On a phone the viewer lies below the form, out of sight.
REVEAL_STAGE = """() => {
  const column = document.getElementById("stage-column");
  const { top } = column.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) column.scrollIntoView({ behavior: "smooth" });
}"""

REVEAL_SETTINGS = """() => { document.getElementById("settings").scrollIntoView({ behavior: "smooth" }); }"""


def viewer_address(served_file: Path) -> str:
    """The viewer, opened on a file that Gradio serves. Both addresses are relative, to suit any proxy."""
    folder_url, file_url = (
        f"gradio_api/file={quote(path.as_posix())}" for path in (VIEWER_FOLDER, served_file)
    )
    return f"{folder_url}/index.html#{posixpath.relpath(file_url, folder_url)}"


def steps(progress: Progress) -> str:
    """The job's steps, with those before the current one marked as done."""
    share = "" if progress.share is None else f'style="--share: {progress.share:.0%}"'
    states = dict.fromkeys(progress.steps[: progress.steps.index(progress.current)], 'class="done"')
    states[progress.current] = f'aria-current="step" {share}'
    titles = STEP_TITLES | {progress.current: escape(progress.title or STEP_TITLES[progress.current])}
    items = (f"<li {states.get(step, '')}>{titles[step]}</li>" for step in progress.steps)
    return f'<ol class="steps">{"".join(items)}</ol>'


def note(sentence: str) -> str:
    """Where a job stands, when it is in none of its steps."""
    return f'<p class="note" role="status">{escape(sentence)}</p>'


def help_text(sentences: str) -> str:
    return f'<p class="help">{escape(sentences)}</p>'


def problem(sentence: str) -> str:
    """Why a job failed."""
    return f'<p class="problem" role="alert">{escape(sentence)}</p>'


def cameras(by_name: dict[str, scube.Camera]) -> str:
    """A table of the cameras, numbered as on the plan and in the viewer."""
    rows = []
    for number, (name, camera) in enumerate(by_name.items(), start=1):
        forward_x, forward_y, _ = camera.forward.tolist()
        left_deg = round(math.degrees(math.atan2(forward_y, forward_x)))
        facing = f"{abs(left_deg)}° {'left' if left_deg > 0 else 'right'}" if left_deg else "ahead"
        cells = f"{number}. {name}", facing, f"{camera.fov_deg:.0f}°", f"{camera.position[2]:.2f} m"
        rows.append("".join(f"<td>{escape(cell)}</td>" for cell in cells))
    titles = "".join(f"<th>{title}</th>" for title in ("Photo", "Facing", "Field of view", "Height"))
    return (
        f'<div class="cameras"><table>{"".join(f"<tr>{row}</tr>" for row in [titles, *rows])}</table></div>'
    )


def assumptions(sentences: Sequence[str]) -> str:
    """What the pipeline had to guess, if anything."""
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
    return items and f'<ul class="assumptions">{items}</ul>'


def pictures_heading() -> str:
    """The title of the pictures of each view, with the key to their colours."""
    near_m, far_m = palette.DEPTH_RANGE_M
    ramp = ", ".join(f"rgb{color}" for color in palette.DEPTH_COLORS)
    keys = [f'<span>{near_m:g} m <i class="ramp" style="--colors: {ramp}"></i> {far_m:g} m</span>']
    keys += [
        f'<span><i style="background: rgb{color}"></i> {name}</span>'
        for name, color in zip(palette.CLASS_NAMES, palette.CLASS_COLORS, strict=True)
    ]
    return (
        f'<h2>Each photo beside its render, depth and classes</h2><div class="legend">{"".join(keys)}</div>'
    )
