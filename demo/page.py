"""The page: the forms beside the results, and the events that join them."""

from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

import scube
from demo import editor, job, markup, snapshot, worker
from demo.events import Job, Report, Updates
from demo.orders import PhotoOrder, PromptOrder
from demo.photo_form import PhotoForm
from demo.results import Results
from demo.text_form import TextForm, new_seed

PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
AT_ONCE: dict[str, Any] = {"queue": False, **PRIVATE}
DONE = "Done. The video and the downloads are below."
DRAWN = "Generate the scene from these pictures, or ask for new ones."


class Page:
    """Make it inside `gr.Blocks`."""

    def __init__(self) -> None:
        gr.HTML(markup.HEADER)
        with gr.Row():
            with gr.Column(scale=1, min_width=300), gr.Tabs(elem_id="forms"):
                with gr.Tab("Photos"):
                    self._photo_form = PhotoForm()
                with gr.Tab("Text"):
                    self._text_form = TextForm()
            stage = gr.Column(scale=3, min_width=320, elem_id="stage-column")
        self._results = results = Results(stage, details=gr.Column())
        self._outputs = [*self._photo_form.controls, *self._text_form.controls, *results.components]
        runs = [*self._connect_photo_form(), *self._connect_text_form(), *self._connect_results()]
        results.cancel.click(self._stop, None, self._outputs, cancels=runs, **AT_ONCE)

    def _connect_photo_form(self) -> list[Any]:
        form = self._photo_form
        self._results.correct.click(
            lambda: gr.update(open=True), None, form.settings, js=markup.REVEAL_SETTINGS, **AT_ONCE
        )
        example_chosen = form.examples.select(form.choose_example, outputs=form.fields, **AT_ONCE)
        builds = form.build.click, form.rebuild.click, example_chosen.success
        return [self._connect(trigger, self._build, form.fields, new_scene=True) for trigger in builds]

    def _connect_text_form(self) -> list[Any]:
        form, builds = self._text_form, [self._text_form.build.click, self._text_form.prompt.submit]
        builds += [
            button.click(lambda text: text, button, form.prompt, **AT_ONCE).success
            for button in form.examples
        ]
        reseeded = form.redraw.click(new_seed, None, form.seed, **AT_ONCE)
        fields = [*form.fields, self._results.drawn]
        return [
            *(self._connect(trigger, self._generate, fields, new_scene=True) for trigger in builds),
            self._connect(reseeded.success, self._draw, form.fields, new_scene=True),
        ]

    def _connect_results(self) -> list[Any]:
        results, refine = self._results, self._photo_form.refine
        so_far = [results.files, results.flight]
        results.flight.input(results.play, so_far, self._outputs, **AT_ONCE)
        viewpoint_read = results.add_snapshot.click(
            lambda viewpoint: viewpoint,
            results.viewpoint,
            results.viewpoint,
            js=markup.READ_VIEWPOINT,
            **AT_ONCE,
        )
        return [
            self._connect(results.add_video.click, self._add_video, [*so_far, refine]),
            self._connect(results.add_mesh.click, self._add_mesh, so_far),
            self._connect(results.editor.apply.click, self._edit, [*so_far, refine, *results.editor.fields]),
            self._connect(viewpoint_read.success, self._add_snapshot, [*so_far, results.viewpoint]),
        ]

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
        async for updates in self._follow(partial(job.build_for_page, PhotoOrder(*fields)), job.FIRST_VIDEO):
            yield updates

    async def _generate(self, *fields: Any) -> AsyncIterator[Updates]:
        async for updates in self._follow(partial(job.build_for_page, PromptOrder(*fields)), job.FIRST_VIDEO):
            yield updates

    async def _draw(self, *fields: Any) -> AsyncIterator[Updates]:
        def work(_: Path, report: Report) -> None:
            PromptOrder(*fields).draw(report)

        async for updates in self._follow(work, job.FIRST_VIDEO, DRAWN):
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

    async def _follow(self, work: Job, flight: str, when_done: str = DONE) -> AsyncIterator[Updates]:
        try:
            async for event in worker.events_of(work):
                yield self._results.show(event, flight)
        except scube.ScubeError as error:
            yield self._set_busy(False, markup.problem(str(error)))
        else:
            yield self._set_busy(False, markup.note(when_done))

    def _stop(self) -> Updates:
        """Gradio counts Cancel as a failure, like a full queue, which it explains itself."""
        return self._set_busy(False, markup.note("Stopped."))

    def _set_busy(self, busy: bool, status: str) -> Updates:
        forms = self._photo_form.set_busy(busy) | self._text_form.set_busy(busy)
        return forms | self._results.set_busy(busy, status)
