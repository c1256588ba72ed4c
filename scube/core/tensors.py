"""Moving nested dataclasses of tensors between devices."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import torch

Value = TypeVar("Value")


def moved(value: Value, device: torch.device | str) -> Value:
    """The same value, with every tensor in its dataclasses and tuples on the device."""
    result: Any = value
    if isinstance(value, torch.Tensor):
        result = value.to(device)
    elif isinstance(value, tuple):
        result = tuple(moved(item, device) for item in value)
    elif is_dataclass(value) and not isinstance(value, type):
        result = replace(
            value, **{field.name: moved(getattr(value, field.name), device) for field in fields(value)}
        )
    return result
