"""The named endpoints, for `gradio_client`. Their jobs wait in the same line as the page's."""

from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

import gradio as gr

import scube
from demo import job, worker
from demo.events import FilesReady, Job, Report
from demo.orders import PhotoOrder, PromptOrder


def add_endpoints() -> None:
    """Call it inside `gr.Blocks`. The hidden components give each parameter its type and default."""
    with gr.Column(visible=False):
        inputs = [
            gr.File(label="Photos", file_count="multiple"),
            gr.Textbox("", label="Rig"),
            gr.Number(0, label="Field of view"),
            gr.Number(0, label="Camera height"),
            gr.Checkbox(True, label="Video"),
            gr.Radio(scube.QUALITIES, value=PhotoOrder.quality, label="Quality"),
        ]
        gr.Button().click(reconstruct, inputs, gr.File(label="Result"), concurrency_id=worker.LINE)
        inputs = [
            gr.Textbox(label="Prompt"),
            gr.Textbox("", label="Negative prompt"),
            gr.Textbox("", label="Model"),
            gr.Number(0, label="Seed", precision=0),
            gr.Checkbox(True, label="Video"),
        ]
        gr.Button().click(generate, inputs, gr.File(label="Result"), concurrency_id=worker.LINE)
        inputs = [gr.File(label="Saved scene"), gr.Radio(job.EXPORTS, label="Name")]
        gr.Button().click(export, inputs, gr.File(label="Export"), concurrency_id=worker.LINE)


async def reconstruct(
    files: list[str], rig: str, fov: float | None, camera_height: float | None, video: bool, quality: str
) -> AsyncIterator[str]:
    """Turn street photos into a 3D Gaussian scene, and return its result folder as a zip."""
    order = PhotoOrder(files, rig, fov, camera_height, quality)
    async for archive in _result_of(partial(job.build_result_folder, order, video)):
        yield archive


async def generate(prompt: str, negative: str, model: str, seed: int, video: bool) -> AsyncIterator[str]:
    """Turn a sentence into a 3D Gaussian scene, and return its result folder as a zip."""
    order = PromptOrder(prompt, negative, model, seed)
    async for archive in _result_of(partial(job.build_result_folder, order, video)):
        yield archive


async def export(scene: str, name: str) -> AsyncIterator[str]:
    """Make a video, a mesh, a LiDAR scan or the offline viewer from a saved scene.safetensors."""

    def work(folder: Path, report: Report) -> None:
        file = job.export(name, False, Path(scene), folder, report)
        report(FilesReady(file, [file]))

    async for file in _result_of(work):
        yield file


async def _result_of(work: Job) -> AsyncIterator[str]:
    """Yielded, so that Gradio copies the file before the job's folder is deleted."""
    try:
        async for event in worker.events_of(work):
            if isinstance(event, FilesReady):
                yield str(event.archive)
    except scube.ScubeError as error:
        raise gr.Error(str(error), print_exception=False) from None
