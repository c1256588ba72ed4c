"""Loading other people's networks from the Hugging Face Hub."""

from collections.abc import Iterator
from contextlib import contextmanager

from scube.core.errors import ScubeError


class UnavailableError(ScubeError):
    """A model is neither on this machine nor within reach."""


@contextmanager
def fetching(model_id: str) -> Iterator[None]:
    """Tell a failure to get a model in one sentence."""
    from huggingface_hub.utils import httpx
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        yield
    except (OSError, httpx.HTTPError) as error:
        raise UnavailableError(
            f"{model_id} could not be downloaded: its first use needs huggingface.co and room on the disk."
        ) from error
