import numpy as np
import torch

from scube.evaluation import prompts
from scube.evaluation.text import _judge
from scube.training.streets.setting import Hour
from scube.training.text.album import setting_of
from scube.training.text.prompts import write_prompt


def test_no_phrase_of_the_forty_prompts_is_in_any_training_prompt():
    learnt = "|".join(write_prompt(np.random.default_rng(seed), setting_of(seed)) for seed in range(5000))
    assert len(prompts.held_out_prompts()) == 40
    assert not [
        one for one in prompts.PLACES | prompts.HOURS | prompts.WEATHERS | prompts.TREES if one in learnt
    ]


def test_the_judge_credits_only_what_looks_as_it_was_asked_to():
    hours = [Hour.DAY, Hour.NIGHT] * 50
    looks = torch.randn(100, 20) + 3 * torch.tensor([1, -1] * 50)[:, None]
    assert _judge(looks, hours, looks[:4], hours[:4]) == {
        "Prompts followed": 100,
        "The judge on true pictures": 100,
    }
    assert _judge(looks, hours, looks[:4], [Hour.DAY] * 4)["Prompts followed"] == 50
