"""The page and its API endpoint: the form, the results, and the events that join them."""

from collections.abc import AsyncIterator
from typing import Any

import gradio as gr

import scube
from demo import job, markup, worker
from demo.form import Form, Updates
from demo.results import Results

JOB_LINE = "jobs"  # The page's jobs and the API's wait in one line.


class Page:
    """Make it inside `gr.Blocks`."""

    def __init__(self) -> None:
        gr.HTML(markup.HEADER)
        with gr.Row():
            with gr.Column(scale=1, min_width=280):
                self._form = Form()
            with gr.Column(scale=3, min_width=320):
                self._results = Results()
        self._connect_form()
        self._connect_api()

    def _connect_form(self) -> None:
        form = self._form
        private: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
        on_page = {"outputs": [*form.controls, *self._results.components], **private}
        example_chosen = form.examples.select(
            form.choose_example, outputs=form.fields, queue=False, **private
        )
        runs = []
        for trigger in (form.build.click, example_chosen.success):
            started = trigger(self._start, js=markup.REVEAL_RESULTS, queue=False, **on_page)
            run = started.then(self._run, form.fields, concurrency_id=JOB_LINE, **on_page)
            run.failure(
                lambda: self._stop(markup.note("The job did not run. Try again.")), queue=False, **on_page
            )
            runs.append(run)
        form.cancel.click(lambda: self._stop(markup.note("Cancelled.")), cancels=runs, queue=False, **on_page)

    def _connect_api(self) -> None:
        video = gr.Checkbox(True, label="Video", visible=False)
        archive = gr.File(label="Result", visible=False)
        gr.Button(visible=False).click(
            reconstruct, [*self._form.fields, video], archive, concurrency_id=JOB_LINE
        )

    def _start(self) -> Updates:
        return self._form.set_busy(True) | self._results.clear()

    async def _run(
        self, files: list[str] | None, rig: str, fov: float | None, camera_height: float | None
    ) -> AsyncIterator[Updates]:
        try:
            async for event in worker.events_of(job.Order(files, rig, fov, camera_height)):
                yield self._results.show(event)
        except scube.ScubeError as error:
            yield self._stop(markup.problem(str(error)))
        else:
            yield self._stop(markup.note("Done. The video and files are below."))

    def _stop(self, status: str) -> Updates:
        return self._form.set_busy(False) | {self._results.status: status}


async def reconstruct(
    files: list[str], rig: str, fov: float | None, camera_height: float | None, video: bool
) -> AsyncIterator[str]:
    """Turn street photos into a 3D Gaussian scene, and return its result folder as a zip."""
    try:
        async for event in worker.events_of(job.Order(files, rig, fov, camera_height, video)):
            if isinstance(event, job.FilesReady) and bool(event.video) == video:
                yield str(event.archive)
    except scube.ScubeError as error:
        raise gr.Error(str(error), print_exception=False) from None
