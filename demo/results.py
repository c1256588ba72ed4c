"""What the visitor gets back, filled in as the job reports it."""

from pathlib import Path

import gradio as gr

from demo import job, markup
from demo.form import Updates


class Results:
    """Make it inside `gr.Blocks`."""

    def __init__(self) -> None:
        self.status = gr.HTML(markup.steps(), elem_id="status")
        self._viewer = gr.HTML(markup.PLACEHOLDER)
        with gr.Column(visible=False) as self._details:
            with gr.Row():
                with gr.Column(scale=2, min_width=260):
                    self._archive = gr.DownloadButton("Download everything (zip)", visible=False)
                    self._files = gr.File(
                        label="Files", interactive=False, visible=False, elem_id="downloads"
                    )
                with gr.Column(scale=3, min_width=260):
                    self._video = gr.Video(label="Bird's-eye video", interactive=False, visible=False)
            self._assumptions = gr.HTML()
            gr.HTML(markup.pictures_heading())
            self._pictures = gr.Gallery(
                format="jpeg", columns=3, show_label=False, interactive=False, buttons=[], elem_id="pictures"
            )
        self._late = [self._archive, self._files, self._video]
        self.components = [
            self.status,
            self._viewer,
            self._details,
            self._assumptions,
            self._pictures,
            *self._late,
        ]

    def clear(self) -> Updates:
        """Make way for a new job."""
        hidden = {component: gr.update(visible=False) for component in [self._details, *self._late]}
        return hidden | {
            self.status: markup.note("Waiting for the server…"),
            self._viewer: markup.PLACEHOLDER,
        }

    def show(self, event: job.Event) -> Updates:
        """Only what the event changes, so that the viewer is never reloaded under the visitor."""
        match event:
            case job.StepStarted(name):
                return {self.status: markup.steps(name)}
            case job.SceneReady(viewer_file, assumptions, pictures):
                served_file = Path(str(self._viewer.move_resource_to_block_cache(viewer_file)))
                return {
                    self._viewer: markup.viewer(served_file),
                    self._details: gr.update(visible=True),
                    self._assumptions: markup.assumptions(assumptions),
                    self._pictures: pictures,
                }
            case job.FilesReady(archive, files, video):
                return {
                    self._archive: gr.update(value=archive, visible=True),
                    self._files: gr.update(value=list(map(str, files)), visible=True),
                    self._video: gr.update(value=video, visible=video is not None),
                }
