"""What the visitor fills in to make a scene from a sentence."""

import secrets

import gradio as gr

import scube
from demo import markup
from demo.editor import SEEDS
from demo.events import Updates

EXAMPLE_PROMPTS = (
    "a snowy avenue at dusk",
    "a sunny suburban street lined with trees",
    "a downtown street at night",
    "a country road in autumn",
)


class TextForm:
    """Make it inside `gr.Blocks`. `fields` are in the order of `PromptOrder`."""

    def __init__(self) -> None:
        self.prompt = gr.Textbox(label="Describe a street", placeholder=EXAMPLE_PROMPTS[0], max_lines=5)
        self.build = gr.Button("Generate the scene", variant="primary")
        self.redraw = gr.Button("New pictures only")
        gr.HTML(markup.PROMPT_HELP)
        self.examples = [gr.Button(prompt, size="sm", elem_classes="prompt") for prompt in EXAMPLE_PROMPTS]
        with gr.Accordion("Settings", open=False):
            choices = [("The best available", ""), *((name, name) for name in scube.text_models())]
            model = gr.Dropdown(
                choices, value="", label="Model", info="All but built-in download gigabytes on first use."
            )
            negative = gr.Textbox(label="Negative prompt", info="What to steer away from.")
            self.seed = gr.Number(0, label="Seed", info="The same seed repeats a street.", precision=0)
        self.fields = [self.prompt, negative, model, self.seed]
        self.controls = [self.build, self.redraw, *self.examples]

    def set_busy(self, busy: bool) -> Updates:
        return {button: gr.update(interactive=not busy) for button in self.controls}


def new_seed() -> int:
    return secrets.randbelow(SEEDS)
