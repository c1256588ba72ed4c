"""The page: a form beside the results, and the events that join them."""

from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

import scube
from demo import editor, job, markup, snapshot, worker
from demo.events import Job, Report
from demo.form import PhotoForm, Updates
from demo.results import Results

PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
AT_ONCE: dict[str, Any] = {"queue": False, **PRIVATE}


class Page:
    """Make it inside `gr.Blocks`. Any form can feed the results, by giving `_connect` a trigger and a job."""

    def __init__(self) -> None:
        gr.HTML(markup.HEADER)
        with gr.Row():
            with gr.Column(scale=1, min_width=300):
                self._form = form = PhotoForm()
            stage = gr.Column(scale=3, min_width=320, elem_id="stage-column")
        self._results = results = Results(stage, details=gr.Column())
        self._outputs = [*form.controls, *results.components]

        example_chosen = form.examples.select(form.choose_example, outputs=form.fields, **AT_ONCE)
        viewpoint_read = results.add_snapshot.click(
            lambda viewpoint: viewpoint,
            results.viewpoint,
            results.viewpoint,
            js=markup.READ_VIEWPOINT,
            **AT_ONCE,
        )
        so_far = [results.files, results.flight]
        builds = (form.build.click, form.rebuild.click, example_chosen.success)
        runs = [
            *(self._connect(trigger, self._build, form.fields, new_scene=True) for trigger in builds),
            self._connect(results.add_video.click, self._add_video, [*so_far, form.refine]),
            self._connect(results.add_mesh.click, self._add_mesh, so_far),
            self._connect(
                results.editor.apply.click, self._edit, [*so_far, form.refine, *results.editor.fields]
            ),
            self._connect(viewpoint_read.success, self._add_snapshot, [*so_far, results.viewpoint]),
        ]
        results.cancel.click(self._stop, None, self._outputs, cancels=runs, **AT_ONCE)
        results.flight.input(results.play, [results.files, results.flight], self._outputs, **AT_ONCE)
        results.correct.click(
            lambda: gr.update(open=True), None, form.settings, js=markup.REVEAL_SETTINGS, **AT_ONCE
        )

    def _connect(
        self,
        trigger: Callable[..., Any],
        work: Callable[..., Any],
        inputs: list[Any],
        new_scene: bool = False,
    ) -> Any:
        """Run `work` in its turn, with the page busy meanwhile. Return the event that Cancel stops."""

        def start() -> Updates:
            return self._set_busy(True, markup.note("Waiting for the server…"))

        started = trigger(
            start, None, self._outputs, js=markup.REVEAL_STAGE if new_scene else None, **AT_ONCE
        )
        if new_scene:
            started = started.then(self._results.clear, None, self._outputs, **AT_ONCE)
        run = started.then(work, inputs, self._outputs, concurrency_id=worker.LINE, **PRIVATE)
        run.failure(self._stop, None, self._outputs, **AT_ONCE)
        return run

    async def _build(self, *fields: Any) -> AsyncIterator[Updates]:
        async for updates in self._follow(partial(job.build_for_page, job.Order(*fields)), job.FIRST_VIDEO):
            yield updates

    async def _edit(
        self, files: list[str], flight: str, refine: bool, *fields: Any
    ) -> AsyncIterator[Updates]:
        def work(folder: Path, report: Report) -> None:
            job.edit_for_page(editor.changes(*fields), files, refine, folder, report)

        async for updates in self._follow(work, flight):
            yield updates

    async def _add_video(self, files: list[str], flight: str, refine: bool) -> AsyncIterator[Updates]:
        async for updates in self._follow(
            partial(job.add_file, partial(job.export, flight, refine), files), flight
        ):
            yield updates

    async def _add_mesh(self, files: list[str], flight: str) -> AsyncIterator[Updates]:
        async for updates in self._follow(
            partial(job.add_file, partial(job.export, job.MESH_FILE, False), files), flight
        ):
            yield updates

    async def _add_snapshot(self, files: list[str], flight: str, viewpoint: str) -> AsyncIterator[Updates]:
        async for updates in self._follow(
            partial(job.add_file, partial(snapshot.take, viewpoint), files), flight
        ):
            yield updates

    async def _follow(self, work: Job, flight: str) -> AsyncIterator[Updates]:
        try:
            async for event in worker.events_of(work):
                yield self._results.show(event, flight)
        except scube.ScubeError as error:
            yield self._set_busy(False, markup.problem(str(error)))
        else:
            yield self._set_busy(False, markup.note("Done. The video and the downloads are below."))

    def _stop(self) -> Updates:
        """Gradio counts Cancel as a failure, like a full queue, which it explains itself."""
        return self._set_busy(False, markup.note("Stopped."))

    def _set_busy(self, busy: bool, status: str) -> Updates:
        return self._form.set_busy(busy) | self._results.set_busy(busy, status)
