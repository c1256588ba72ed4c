"""The frozen text encoder.

It was trained to sum sentences up, and its vector for a word in a long prompt is muddied by all the others.
So each run of three words is encoded as a sentence of its own, which places rare words near their common kin.
"""

import re
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from scube.nn.device import fast_dtype
from scube.nn.hub import fetching

TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WORD_CHANNELS = 384
PHRASE_WORDS = 3
PHRASES_AT_ONCE = 256

Words = Float[Tensor, "prompt phrase channel"]  # Channels spread about 1, and are zero past a prompt's end.


class WordEncoder:
    def __init__(self, device: torch.device) -> None:
        from transformers import BertModel, BertTokenizer  # Takes seconds, which only this class should cost.

        with fetching(TEXT_ENCODER):
            self.model = BertModel.from_pretrained(TEXT_ENCODER, use_safetensors=True)
            self.tokenizer = BertTokenizer.from_pretrained(TEXT_ENCODER)
        self.model.to(device, fast_dtype(device))

    @torch.no_grad()
    def __call__(self, prompts: Sequence[str]) -> Words:
        phrased = [phrases_of(prompt) for prompt in prompts]
        distinct = sorted(dict.fromkeys(phrase for phrases in phrased for phrase in phrases), key=len)
        batches = (distinct[at : at + PHRASES_AT_ONCE] for at in range(0, len(distinct), PHRASES_AT_ONCE))
        vectors = dict(zip(distinct, torch.cat([*map(self._encode, batches)]), strict=True))
        return pad_sequence([torch.stack([vectors[one] for one in phrases]) for phrases in phrased], True)

    def _encode(self, phrases: list[str]) -> Float[Tensor, "phrase channel"]:
        tokens = self.tokenizer(phrases, padding=True, truncation=True, return_tensors="pt")
        tokens = tokens.to(self.model.device)
        states = self.model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
        return F.rms_norm(states.sum(1), [WORD_CHANNELS])


def phrases_of(prompt: str) -> list[str]:
    """The runs of words within each clause. An empty prompt has one, which is empty."""
    clauses = [words for clause in re.split("[,.;:!?]", prompt) if (words := clause.split())] or [[]]
    return [
        " ".join(words[start : start + PHRASE_WORDS])
        for words in clauses
        for start in range(max(1, len(words) - PHRASE_WORDS + 1))
    ]
