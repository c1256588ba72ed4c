"""What the visitor fills in to make a scene from photos: the upload, the examples and the settings."""

from pathlib import Path

import gradio as gr

import scube
from demo import markup
from demo.events import Updates
from demo.orders import PhotoOrder

EXAMPLES_FOLDER = Path(__file__).resolve().parents[1] / "examples"
QUALITY_HELP = {  # The choices are the library's. One that is not described here is still offered.
    "preview": "Preview builds only what the photos show.",
    "standard": "Standard also imagines the rest of the street.",
    "best": "Best then fits the scene to the photos, which takes much longer.",
}


class PhotoForm:
    """Make it inside `gr.Blocks`. `fields` are in the order of `PhotoOrder`."""

    def __init__(self) -> None:
        self.files = gr.File(
            label="Your street photos", file_count="multiple", allow_reordering=True, elem_id="upload"
        )
        gr.HTML(markup.UPLOAD_HELP)
        self.build = gr.Button("Build the scene", variant="primary")
        self._examples = _find_examples()
        self.examples = gr.Gallery(
            [(photos[0], title) for title, photos in self._examples],
            label="Or click an example",
            columns=3,
            object_fit="cover",
            allow_preview=False,
            buttons=[],
            interactive=False,
            visible=bool(self._examples),
            elem_id="examples",
        )
        with gr.Accordion("Settings", open=False, elem_id="settings") as self.settings:
            quality = gr.Radio(
                [(name.capitalize(), name) for name in scube.QUALITIES],
                value=PhotoOrder.quality,
                label="Quality",
                info=" ".join(QUALITY_HELP.get(name, "") for name in scube.QUALITIES),
            )
            method = gr.Radio(
                [("SCube", "scube"), ("MVSplat", "mvsplat")],
                value=PhotoOrder.method,
                label="Method",
                info="MVSplat alone needs overlapping photos from different places, and imagines nothing.",
            )
            self.refine = gr.Checkbox(
                label="Refine the videos", info="SCube+ cleans each frame. It is slower."
            )
            self._camera_settings = _camera_settings()
            gr.HTML(markup.ORDER_HELP)
            self.rebuild = gr.Button("Build with these settings")
        self.fields = [self.files, *self._camera_settings, quality, method, self.refine]
        self.controls = [self.build, self.rebuild, self.examples]

    def choose_example(self, choice: gr.SelectData) -> Updates:
        """Put in an example's files, and reset the settings that were meant for other photos."""
        _, files = self._examples[choice.index]
        reset = {setting: setting.value for setting in self._camera_settings}
        return {self.files: list(map(str, files))} | reset

    def set_busy(self, busy: bool) -> Updates:
        """While a job runs, no other can be started."""
        buttons = {button: gr.update(interactive=not busy) for button in (self.build, self.rebuild)}
        return buttons | {
            self.examples: gr.update(elem_classes=["locked"] if busy else [], selected_index=None)
        }


def _camera_settings() -> list[gr.components.Component]:
    rigs = [("None", ""), *((name, name) for name in scube.RIGS)]
    return [
        gr.Dropdown(rigs, value="", label="Rig", info="For photos from a known vehicle's cameras."),
        gr.Number(None, label="Field of view (°)", info="Across one photo.", placeholder="Automatic"),
        gr.Number(None, label="Camera height (m)", info="Sets the scale.", placeholder="Automatic", step=0.1),
    ]


def _find_examples() -> list[tuple[str, list[Path]]]:
    """The title and the files, photos first, of every example folder that holds photos."""
    return [
        (folder.name.replace("_", " ").replace("-", " ").capitalize(), [*photos, *folder.glob("*.json")])
        for folder in sorted(EXAMPLES_FOLDER.glob("*/"))
        if (photos := sorted(folder.rglob("*.jpg")))
    ]
