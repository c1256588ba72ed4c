"""People and poles. The decoder's depth for such thin things trails off into the background."""

from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage

from scube.core.labels import Label
from scube.perception.cells import Cells

HALF_DEPTHS_M = {Label.PERSON: 0.2, Label.POLE: 0.1}
WIDEST_M = 2.0  # Anything wider is a crowd or a gantry, and may really reach far back.
OWN_QUANTILE = 0.35  # The errors are nearly all on the far side.


def gather_slender_things(cells: Cells) -> Cells:
    """Bring all the cells of each person and pole to one depth."""
    depth_m, labels = cells.depth_m.cpu().numpy().copy(), cells.classes.argmax(-1).cpu().numpy()
    for label, half_depth_m in HALF_DEPTHS_M.items():
        things, _ = ndimage.label(labels == label)
        for number, box in enumerate(ndimage.find_objects(things), start=1):
            own = things[box] == number
            middle_m = np.quantile(depth_m[box][own], OWN_QUANTILE)
            if own.shape[1] * middle_m / cells.camera.fx < WIDEST_M:
                depth_m[box][own] = depth_m[box][own].clip(middle_m - half_depth_m, middle_m + half_depth_m)
    return replace(cells, depth_m=torch.from_numpy(depth_m).to(cells.depth_m.device))
