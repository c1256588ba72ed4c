"""The web server. Gradio's own variables, such as GRADIO_SERVER_NAME, say where it listens."""

from pathlib import Path

import gradio as gr

from demo import api, worker
from demo.offline import VIEWER_FOLDER
from demo.page import Page
from demo.photo_form import EXAMPLES_FOLDER
from demo.results import KEEP_RESULTS_S

MAX_UPLOAD_SIZE = "500mb"  # For each file. A zip of a hundred phone photos passes.
MAX_WAITING_JOBS = 16
SWEEP_FILES_EVERY_S = 300

# Served by Gradio itself. Its default weight of 600 lacks most letters.
FONT = gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700))
THEME = gr.themes.Base(
    primary_hue="teal", secondary_hue="teal", neutral_hue="slate", radius_size="lg", font=[FONT, "sans-serif"]
).set(
    button_primary_background_fill="*primary_700",
    button_primary_background_fill_hover="*primary_600",
    button_primary_background_fill_dark="*primary_700",
    button_primary_background_fill_hover_dark="*primary_600",
)


def launch() -> gr.Blocks:
    """Start the app in the background, on loopback unless Gradio is told otherwise."""
    # Static paths are public. Uploads and results go to Gradio's cache, in folders named by a salted hash.
    gr.set_static_paths([VIEWER_FOLDER, EXAMPLES_FOLDER])
    with gr.Blocks(
        title="SCube",
        analytics_enabled=False,
        delete_cache=(SWEEP_FILES_EVERY_S, KEEP_RESULTS_S),
        fill_width=True,
    ) as app:
        Page()
        api.add_endpoints()
    worker.warm_up()
    app.queue(max_size=MAX_WAITING_JOBS).launch(
        theme=THEME,
        css_paths=Path(__file__).with_name("page.css"),
        footer_links=["api"],
        max_file_size=MAX_UPLOAD_SIZE,
        enable_monitoring=False,
        run_history=False,
        ssr_mode=False,
        prevent_thread_lock=True,
    )
    return app


def main() -> None:
    """Serve until interrupted."""
    launch().block_thread()


if __name__ == "__main__":
    main()
