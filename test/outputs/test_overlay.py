from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from sample_results import sample_result

from drivesal_ros.outputs.lettering import lettering, paragraph
from drivesal_ros.outputs.overlay import LEVEL_RGB, draw_overlay, place_labels
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.vocabulary import Level
from drivesal_ros.settings.outputs import OutputSettings

GREY = 100


def scene(boxes_px, size_px=(1242, 375)):
    """A grey image, and a result with these boxes: high, medium, low, none in turn."""
    result = sample_result(tracks=range(len(boxes_px)))
    ranking = replace(result.ranking, agents=Agents.of(len(boxes_px), box_px=boxes_px))
    saliency = np.zeros((30, 100), np.uint8)
    result = replace(result, image_size_px=size_px, ranking=ranking, saliency=saliency)
    return np.full((*size_px[::-1], 3), GREY, np.uint8), result


def is_colour(pixels, level):
    return (pixels == LEVEL_RGB[level]).all(axis=-1)


def test_a_level_shows_in_colour_and_in_line_weight():
    image, result = scene([[100 + 300 * i, 150, 250 + 300 * i, 300] for i in range(4)])
    row = draw_overlay(image, result)[250]
    weights = [is_colour(row, level).sum() // 2 for level in reversed(Level)]
    assert weights == [3, 2, 1, 1]
    assert is_colour(row[100], Level.HIGH)
    assert (image == GREY).all()


@pytest.mark.parametrize("given_width_px", [5760, 1920])
def test_boxes_land_on_a_panorama_given_whole_or_reduced(given_width_px):
    image, result = scene([[1800, 360, 3600, 900]], (5760, 1200))
    step = 5760 // given_width_px
    overlay = draw_overlay(image[::step, ::step], result)
    assert overlay.shape[1] == 1600
    assert np.flatnonzero(is_colour(overlay[200], Level.HIGH))[[2, 3]].tolist() == [500, 1000]


@pytest.mark.parametrize("size_px", [(1242, 375), (1, 1), (7, 3000), (4000, 2), (1081, 1921)])
def test_the_size_is_bounded_and_does_not_depend_on_the_agents(size_px):
    boxes_px = [[np.nan] * 4, [-1e12, -50, 1e12, 1e12], *[[0, 0, 1, 1]] * 50]
    crowded, empty = (draw_overlay(*scene(boxes, size_px)) for boxes in (boxes_px, []))
    assert crowded.shape == empty.shape
    assert 960 <= crowded.shape[1] <= 1600
    assert crowded.shape[0] < 1800


def test_labels_of_a_crowd_stay_apart_and_on_the_picture():
    corners = np.random.default_rng(0).integers([0, 0], [300, 60], (30, 2))
    boxes_px = np.hstack([corners, corners + 25])
    places = place_labels(boxes_px, [(110, 19)] * 30, (1242, 375))
    assert None not in places[:12]
    placed = [place for place in places if place]
    assert all(0 <= left <= 1242 - 110 and 0 <= top <= 375 - 19 for left, top in placed)
    assert all(
        abs(a[0] - b[0]) >= 110 or abs(a[1] - b[1]) >= 19 for a, b in combinations(placed, 2)
    )


def test_a_lone_label_sits_on_its_box():
    assert place_labels(np.array([[200, 100, 260, 180]]), [(110, 19)], (1242, 375)) == [(200, 81)]


def test_heat_tints_only_what_is_salient_and_can_be_hidden():
    image, result = scene([])
    result.saliency[10:20, 40:60] = 255
    overlay = draw_overlay(image, result)
    assert overlay[187, 620, 0] > GREY + 50
    assert (overlay[:375, :400] == GREY).all()
    plain = draw_overlay(image, result, OutputSettings(overlay_saliency_opacity=0))
    assert (plain[:375] == GREY).all()


def test_an_agent_with_no_box_still_has_its_caption():
    overlay = draw_overlay(*scene([[np.nan] * 4]))
    assert (overlay[:375] == GREY).all()
    assert is_colour(overlay[375:], Level.HIGH).any()
    assert (overlay[375:, 100:] > 200).any()


def test_a_long_caption_wraps_without_losing_a_word():
    style = 14, (255, 255, 255), (0, 0, 0)
    lines = paragraph("pedestrian " * 20, *style, width_px=300)
    assert max(line.shape[1] for line in lines) <= 300
    assert sum(line.shape[1] for line in lines) == 20 * lettering("pedestrian", *style).shape[1]
