import numpy as np
import pytest
import torch

from drivesal_ros.scene.ground import fit_ground

ROADS = {
    "tilted mount": lambda x, y: 0.04 * x - 0.03 * y + 0.2,
    "hill ahead": lambda x, y: 0.08 * (x - 15).clip(0),
    "crest": lambda x, y: -0.001 * x**2,
}


@pytest.mark.parametrize("road", ROADS)
def test_the_ground_follows_the_road_and_not_what_stands_on_it(road):
    random = np.random.default_rng(0)
    x, y = random.uniform([2, -20], [50, 20], (20_000, 2)).T
    on_a_lorry = (abs(x - 20) < 5) & (abs(y - 4) < 1.3)
    z = (
        ROADS[road](x, y)
        + random.normal(0, 0.02, len(x))
        + on_a_lorry * random.uniform(0.5, 3, len(x))
    )
    ground = fit_ground(torch.tensor(np.column_stack([x, y, z]), dtype=torch.float32))
    places = np.array([[5.0, 0], [20, 4], [30, -8], [42, 0]])
    np.testing.assert_allclose(ground.heights_of(places), ROADS[road](*places.T), atol=0.2)


def test_without_points_the_ground_is_that_of_base_link():
    assert fit_ground(torch.empty(0, 3)).heights_of(np.array([[10.0, 2]])) == 0
