"""What the visitor gets back, filled in as a job reports it. Every form shares it."""

from collections.abc import Sequence
from pathlib import Path

import gradio as gr

import scube
from demo import job, markup, pictures
from demo.editor import Editor
from demo.events import DetailsReady, Event, FilesReady, Progress, SceneReady, Updates, ViewsReady

ADD_VIDEO, ADDING_VIDEO = "Render this video", "Rendering the video…"
KEEP_RESULTS_S = 3600


class Results:
    """Make it inside `gr.Blocks`, with the places for the viewer and for all that follows it."""

    def __init__(self, stage: gr.Column, details: gr.Column) -> None:
        with stage:
            with gr.Row(elem_id="status-row"):
                self.status = gr.HTML(elem_id="status")
                self.cancel = gr.Button("Cancel", size="md", scale=0, min_width=90, visible=False)
            gr.HTML(markup.STAGE)
            with gr.Column(visible=False, elem_id="views-section") as self._views_section:
                self._views = gr.Gallery(
                    format="jpeg", columns=3, show_label=False, interactive=False, buttons=[], elem_id="views"
                )
                self._views_notes = gr.HTML()
            self.drawn = gr.State(time_to_live=KEEP_RESULTS_S)
            # Gradio would show these, were they in a section that starts unseen.
            self._address, self.viewpoint = gr.Textbox(visible="hidden"), gr.Textbox(visible="hidden")
        self._address.change(None, self._address, js=markup.SHOW_IN_VIEWER, api_visibility="private")
        with details:
            with gr.Column(visible=False) as self._files_section:
                self.editor = Editor()
                self._lay_out_files()
            self._lay_out_cameras()
        self.controls = [self.flight, self.add_video, self.add_mesh, self.add_snapshot, self.editor.apply]
        self.components = [
            *(self.status, self.cancel, self._address, *self.controls),
            *(self._views_section, self._views, self._views_notes, self.drawn),
            *(self._files_section, self._video, self._archive, self.files),
            *(self._cameras_section, self._plan, self._assumptions, self.correct, self._pictures),
        ]

    def _lay_out_files(self) -> None:
        with gr.Row():
            with gr.Column(scale=3, min_width=300):
                gr.HTML("<h2>Video</h2>")
                flights = [(title, name) for name, title in job.VIDEOS.items()]
                self.flight = gr.Radio(
                    flights, value=job.FIRST_VIDEO, label="Flight", container=False, elem_id="flights"
                )
                self.add_video = gr.Button(ADD_VIDEO, elem_id="add-video")
                self._video = gr.Video(
                    show_label=False, interactive=False, autoplay=True, loop=True, buttons=[], elem_id="video"
                )
            with gr.Column(scale=2, min_width=300):
                gr.HTML("<h2>Downloads</h2>")
                self._archive = gr.DownloadButton("Download everything (zip)", variant="primary")
                self.files = gr.File(
                    show_label=False, file_count="multiple", interactive=False, elem_id="downloads"
                )
                self.add_mesh = gr.Button("Add a labelled mesh (GLB)", size="md")
                self.add_snapshot = gr.Button("Add a refined snapshot of the 3D view", size="md")
                gr.HTML(markup.FILES_HELP)

    def _lay_out_cameras(self) -> None:
        with gr.Column(visible=False) as self._cameras_section:
            gr.HTML("<h2>The cameras, and what was assumed</h2>")
            with gr.Row():
                with gr.Column(scale=1, min_width=280):
                    self._plan = gr.HTML()
                with gr.Column(scale=3, min_width=280):
                    self._assumptions = gr.HTML()
                    self.correct = gr.Button("Correct the cameras", size="md", elem_id="correct")
            gr.HTML(markup.pictures_heading())
            self._pictures = gr.Gallery(
                format="jpeg",
                columns=len(pictures.COLUMNS),
                show_label=False,
                interactive=False,
                buttons=[],
                elem_id="pictures",
            )

    def clear(self) -> Updates:
        """Make way for a new scene."""
        sections = self._views_section, self._files_section, self._cameras_section
        hidden = {section: gr.update(visible=False) for section in sections}
        return hidden | {self._address: "", self._video: None, self.flight: job.FIRST_VIDEO}

    def set_busy(self, busy: bool, status: str) -> Updates:
        """While a job runs, it can be cancelled, and no other can be started."""
        controls = {control: gr.update(interactive=not busy) for control in self.controls}
        controls[self.add_video]["value"] = ADD_VIDEO
        return controls | {self.status: status, self.cancel: gr.update(visible=busy)}

    def show(self, event: Event, flight: str) -> Updates:
        """Only what the event changes, so that nothing is reloaded under the visitor."""
        match event:
            case Progress(current="video"):
                return {self.status: markup.steps(event), self.add_video: ADDING_VIDEO}
            case Progress():
                return {self.status: markup.steps(event)}
            case ViewsReady(drawing):
                images = {view.name: view.image.numpy() for view in drawing.capture.views}
                return {
                    self._views_section: gr.update(visible=True),
                    self._views: [images[name] for name in scube.DRAWN_VIEWS],
                    self._views_notes: markup.help_text(" ".join(drawing.capture.assumptions)),
                    self.drawn: event,
                }
            case SceneReady(viewer_file):
                served_file = Path(str(self._address.move_resource_to_block_cache(viewer_file)))
                return {self._address: markup.viewer_address(served_file)}
            case DetailsReady(cameras, assumptions, plan, comparisons):
                return {
                    self._cameras_section: gr.update(visible=True),
                    self._plan: plan,
                    self._assumptions: markup.cameras(cameras) + markup.assumptions(assumptions),
                    self._pictures: comparisons,
                    self.correct: gr.update(visible=cameras.keys().isdisjoint(scube.DRAWN_VIEWS)),
                }
            case FilesReady(archive, files):
                return self.play(files, flight) | {
                    self._files_section: gr.update(visible=True),
                    self._archive: archive,
                    self.files: list(map(str, files)),
                    self.add_mesh: gr.update(visible=_find(files, job.MESH_FILE) is None),
                }

    def play(self, files: Sequence[str | Path], flight: str) -> Updates:
        """Show a flight's video or, if it has not been made, the button that makes it."""
        video = _find(files, flight)
        return {
            self._video: gr.update(value=video, visible=video is not None),
            self.add_video: gr.update(visible=video is None),
        }


def _find(files: Sequence[str | Path], name: str) -> Path | None:
    return next((Path(file) for file in files if Path(file).name == name), None)
