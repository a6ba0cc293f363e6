import math

import pytest
import torch

from drivesal_ros.saliency import metrics
from drivesal_ros.saliency.maps import join_sage


def row(*values):
    return torch.tensor([values], dtype=torch.float64)


def test_kl_weighs_by_the_gaze_and_ignores_scale():
    expected = 0.75 * math.log(0.75 / 0.5) + 0.25 * math.log(0.25 / 0.5)
    assert metrics.kl(row(7, 7), row(3, 1)) == pytest.approx(expected)
    assert metrics.kl(row(1, 1), row(1, 0)) == pytest.approx(math.log(2))
    assert metrics.kl(row(0, 1), row(1, 0)) == pytest.approx(-math.log(2.2e-16))


def test_only_the_loose_epsilon_scores_equal_maps_below_zero():
    flat = torch.ones(1000, 1000, dtype=torch.float64)
    assert metrics.kl(flat, flat) == pytest.approx(0, abs=1e-9)
    assert metrics.kl(flat, flat, metrics.LOOSE_EPSILON) == pytest.approx(-math.log(1.1), abs=1e-6)


def test_cc_is_pearsons():
    assert metrics.cc(row(1, 2, 3), row(1, 3, 2)) == pytest.approx(0.5)
    assert metrics.cc(row(1, 2, 3), row(30, 20, 10)) == pytest.approx(-1)
    assert metrics.cc(row(1, 1, 1), row(1, 3, 2)) == 0


def test_nss_counts_every_fixation():
    # The mean is 1 and the spread is the root of 3.
    expected = (2 * 3 - 1) / 3 / math.sqrt(3)
    assert metrics.nss(row(4, 0, 0, 0), row(2, 1, 0, 0)) == pytest.approx(expected)


def test_f_beta_thresholds_at_twice_the_mean():
    # The threshold is 0.6, so precision is 1/2 and recall 1/3.
    predicted, mask = row(1, 0.9, 0.5, 0, 0, 0, 0, 0), row(1, 0, 1, 1, 0, 0, 0, 0)
    assert metrics.f_beta(predicted, mask) == pytest.approx(2 / 5)
    assert metrics.f_beta(predicted, mask, beta=2) == pytest.approx(5 / 14)
    assert metrics.f_beta(predicted, 0 * mask).isnan()


def test_mae_puts_the_peak_at_one():
    assert metrics.mae(row(4, 2, 1, 0), row(1, 1, 0, 0)) == pytest.approx(0.75 / 4)


def test_each_map_of_a_batch_is_scored_alone():
    predicted, gaze = torch.stack([row(1, 2, 3), row(90, 60, 30)]), row(1, 2, 3)
    assert metrics.cc(predicted, gaze).tolist() == pytest.approx([1, -1])
    assert metrics.kl(predicted, gaze).tolist() == pytest.approx([0, math.log(3) / 3])


def test_a_sage_target_lays_masks_over_gaze():
    assert join_sage(row(8, 2, 2, 0), row(1, 1, 0, 0), 0.5).tolist() == [[1, 0.5, 0.25, 0]]
