"""Networks that are stored as a safetensors file with their configuration beside it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

from safetensors.torch import load_file, save
from torch import nn

SHIPPED_WEIGHTS = Path(__file__).parents[2] / "weights"


class Network(nn.Module):
    """A module built from one dataclass, and saved as `<name>.safetensors` and `<name>.json`."""

    name: ClassVar[str]
    config_type: ClassVar[type]

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config

    @classmethod
    def load(cls, folder: Path | None = None) -> Self:
        """The network in a training run's folder or, if that run did not train it, the shipped one."""
        if folder is None or not (folder / f"{cls.name}.json").exists():
            folder = SHIPPED_WEIGHTS
        network = cls(cls.config_type(**json.loads((folder / f"{cls.name}.json").read_bytes())))
        network.load_state_dict(load_file(folder / f"{cls.name}.safetensors"))
        return network.eval()

    def save(self, folder: Path) -> None:
        """Write the weights in half precision, which is how they ship."""
        tensors = {key: value.half().contiguous() for key, value in self.state_dict().items()}
        (folder / f"{self.name}.safetensors").write_bytes(save(tensors))
        (folder / f"{self.name}.json").write_text(json.dumps(asdict(self.config), indent=2) + "\n")
