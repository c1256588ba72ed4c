"""What the visitor fills in to edit the scene that the page shows."""

import math
import secrets
from typing import Any

import gradio as gr

import scube

SEEDS = 1_000_000


class Editor:
    """Make it inside `gr.Blocks`. `fields` are in the order of `changes`."""

    def __init__(self) -> None:
        with gr.Accordion("Edit the scene", open=False, elem_id="editor"):
            with gr.Row():
                remove = gr.CheckboxGroup(
                    [(name.capitalize(), name) for name in scube.REMOVABLE], label="Remove"
                )
                again = gr.Checkbox(label="Imagine the unseen parts again", info="Each time differently.")
            gr.HTML(
                '<p class="help">To crop, give the limits to keep. Without poses they are in metres: '
                "x ahead of the first photo, and y to its left. From 0 to 0 keeps everything.</p>"
            )
            with gr.Row():
                limits = [
                    gr.Number(0, label=label, min_width=120) for label in ("x from", "x to", "y from", "y to")
                ]
            self.apply = gr.Button("Apply the edits")
        self.fields = [remove, again, *limits]


def changes(remove: list[str], again: bool, *limits: float | None) -> dict[str, Any]:
    """The keywords of `scube.edit`."""
    if not remove and not again and not any(limits):
        raise scube.ScubeError("Choose what to remove, to crop or to imagine again first.")
    (x_from, x_to), (y_from, y_to) = _span(*limits[:2]), _span(*limits[2:])
    return {
        "remove": remove,
        "crop": (x_from, y_from, -math.inf, x_to, y_to, math.inf) if any(limits) else None,
        "seed": secrets.randbelow(SEEDS) if again else None,
    }


def _span(*ends: float | None) -> list[float]:
    return sorted(end or 0 for end in ends) if any(ends) else [-math.inf, math.inf]
