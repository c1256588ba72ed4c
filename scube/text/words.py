"""The frozen text encoder."""

from collections.abc import Sequence

import torch
from jaxtyping import Float
from torch import Tensor

from scube.nn.device import fast_dtype
from scube.nn.hub import fetching

TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WORD_CHANNELS = 384

Words = Float[Tensor, "prompt token channel"]  # Zero past the end of a prompt.


class WordEncoder:
    def __init__(self, device: torch.device) -> None:
        from transformers import BertModel, BertTokenizer  # Takes seconds, which only this class should cost.

        with fetching(TEXT_ENCODER):
            self.model = BertModel.from_pretrained(TEXT_ENCODER, use_safetensors=True)
            self.tokenizer = BertTokenizer.from_pretrained(TEXT_ENCODER)
        self.model.to(device, fast_dtype(device))

    @torch.no_grad()
    def __call__(self, prompts: Sequence[str]) -> Words:
        tokens = self.tokenizer(list(prompts), padding=True, truncation=True, return_tensors="pt")
        tokens = tokens.to(self.model.device)
        return self.model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
