"""What the visitor fills in: the upload, the settings and the examples."""

from pathlib import Path
from typing import Any

import gradio as gr

import scube
from demo import markup

EXAMPLES_FOLDER = Path(__file__).resolve().parents[1] / "examples"

Updates = dict[Any, Any]  # New values or properties, by component.


class Form:
    """Make it inside `gr.Blocks`. `fields` are in the order of `job.Order`."""

    def __init__(self) -> None:
        self.files = gr.File(
            label="Street photos", file_count="multiple", allow_reordering=True, height=170, elem_id="upload"
        )
        gr.HTML(markup.UPLOAD_HELP)
        self.build = gr.Button("Build the scene", variant="primary")
        self.cancel = gr.Button("Cancel", visible=False)
        with gr.Accordion("Camera settings", open=False):
            self._settings = _settings()
        self.fields = [self.files, *self._settings]

        self._examples = _find_examples()
        self.examples = gr.Gallery(
            [(files[0], title) for title, files in self._examples],
            label="Or try an example",
            object_fit="cover",
            allow_preview=False,
            buttons=[],
            interactive=False,
            visible=bool(self._examples),
            elem_id="examples",
        )
        self.controls = [self.build, self.cancel, self.examples]

    def choose_example(self, choice: gr.SelectData) -> Updates:
        """Put in an example's files, and reset the settings that were meant for other photos."""
        _, files = self._examples[choice.index]
        return {self.files: list(map(str, files))} | {setting: setting.value for setting in self._settings}

    def set_busy(self, busy: bool) -> Updates:
        """While a job runs, the form offers only to cancel it."""
        return {
            self.build: gr.update(visible=not busy),
            self.cancel: gr.update(visible=busy),
            self.examples: gr.update(elem_classes=["locked"] if busy else [], selected_index=None),
        }


def _settings() -> list[gr.components.Component]:
    rigs = [("None", ""), *((name, name) for name in scube.RIGS)]
    return [
        gr.Dropdown(rigs, value="", label="Rig", info="For photos from a known vehicle's cameras."),
        gr.Number(0, label="Field of view (°)", info="Across one photo. 0 is automatic."),
        gr.Number(0, label="Camera height (m)", info="Sets the scale. 0 is automatic.", step=0.1),
    ]


def _find_examples() -> list[tuple[str, list[Path]]]:
    """The title and the files, photos first, of every example folder that holds photos."""
    return [
        (folder.name.replace("_", " ").replace("-", " ").capitalize(), [*photos, *folder.glob("*.json")])
        for folder in sorted(EXAMPLES_FOLDER.glob("*/"))
        if (photos := sorted(folder.rglob("*.jpg")))
    ]
