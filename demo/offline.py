"""One HTML file that holds the viewer and a scene, and opens with no server.

The viewer finds every file of its own through its import map, so only that map and the style sheet need
changing.
"""

import base64
import json
import re
from pathlib import Path

VIEWER_FOLDER = Path(__file__).resolve().parent / "viewer"
MEDIA_TYPES = {".js": "text/javascript", ".glsl": "text/plain"}


def viewer_page(packed_scene: bytes) -> str:
    """The page for what `viewer_file.pack` made."""
    imports = {
        f"viewer/{file.relative_to(VIEWER_FOLDER).as_posix()}": _data_url(media_type, file.read_bytes())
        for suffix, media_type in MEDIA_TYPES.items()
        for file in sorted(VIEWER_FOLDER.rglob(f"*{suffix}"))
    }
    style = _data_url("text/css", (VIEWER_FOLDER / "viewer.css").read_bytes())
    page = (VIEWER_FOLDER / "index.html").read_text(encoding="utf-8").replace("viewer.css", style)
    page = re.sub(r'\{ "imports".*\}', json.dumps({"imports": imports}), page)
    scene = (
        f'<script id="scene" type="text/plain">{_data_url("application/octet-stream", packed_scene)}</script>'
    )
    return page.replace("</body>", f"{scene}</body>")


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
