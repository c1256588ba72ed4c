import numpy as np
import pytest

from scube.core.labels import Label
from scube.training.streets.lighting import cast_shadows, sunshine
from scube.training.streets.materials import Material, Pattern
from scube.training.streets.mesh import cards, join
from scube.training.streets.raster import NOTHING, parallel_projection, rasterize

GREY = Material(Label.OTHER, (0.5, 0.5, 0.5))
FROM_ABOVE = parallel_projection((0, 0, 1), (0, 0, 0), span_m=4, size_px=40)


def square(height_m, side_m, material=GREY):
    return cards((-side_m / 2, -side_m / 2, height_m), (side_m, 0, 0), (0, side_m, 0), material)


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearest_surface_wins_in_either_order(order):
    _, heights_m = rasterize(join([square(1, 4), square(2, 2)][::order]), FROM_ABOVE, 40, 40)
    expected = np.pad(np.full((20, 20), 2), 10, constant_values=1)
    assert heights_m == pytest.approx(expected)


def test_one_sees_between_leaves():
    triangles, _ = rasterize(
        square(0, 4, Material(Label.VEGETATION, (0, 1, 0), Pattern.LEAVES)), FROM_ABOVE, 40, 40
    )
    assert 0.3 < (triangles == NOTHING).mean() < 0.9


def test_a_floor_that_passes_behind_the_eye_shows_only_below_the_horizon():
    facing_x = np.array([(10, -10, 0, 0), (10, 0, -10, 0), (1, 0, 0, 0), (0, 0, 0, 1)])
    triangles, nearness = rasterize(square(-1, 1000), facing_x, 20, 20)
    assert (triangles[:10] == NOTHING).all()
    assert 1 / nearness[10:, 3] == pytest.approx(10 / (np.arange(10) + 0.5))


def test_a_shadow_falls_away_from_the_sun(street):
    sky = street.sky._replace(towards_sun=(0.6, 0.0, 0.8))
    sun_map = cast_shadows(square(4, 2), [sky.towards_sun], size_px=800)
    assert sunshine(sky, sun_map, (-3.0, 0.0, 0.0), (0.0, 0.0, 1.0)) == 0
    assert sunshine(sky, sun_map, (0.0, 0.0, 0.0), (0.0, 0.0, 1.0)) == pytest.approx(0.8)
