"""The report in a real browser, opened from disk as users open it."""

import json
import os
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sample_results import sample_result

from drivesal_ros.errors import DrivesalError
from drivesal_ros.outputs.records import result_record
from drivesal_ros.outputs.video import VideoWriter
from drivesal_ros.replay.importance_metrics import importance_metrics
from drivesal_ros.replay.report import write_report
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.ego import EgoState

MARKUP = '</script><img src=x onerror="window.ran=1">{{ 7 * 7 }} café'
START_NS = 1_317_042_272_345_808_896
CRITICAL = 17


def metrics_of(frames):
    votes = np.array([[0, 9, 0, 0], [0, 0, 9, 0], [0, 0, 0, 9]])
    importance = {
        "rated_rows": 3,
        "model": importance_metrics(np.array([0.1, 0.5, 0.9]), np.array([1, 2, 3]), votes),
        "nearest_first": importance_metrics(np.array([0.9, 0.5, 0.1]), None, votes),
    }
    camera = {"topic": MARKUP, "type": MARKUP, "messages": frames, "rejected": 0}
    return {
        "format_version": 1,
        "drivesal_version": None,
        "bag": "/drives/<b>monday/bag",
        "mode": "offline",
        "device": "cpu",
        "partial": True,
        "damage": [MARKUP],
        "frames": frames,
        "duration_s": frames / 10,
        "settings": {"inputs.camera.topic": MARKUP},
        "frames_with": {"calibration": frames, "lidar": 0},
        "inputs": {"camera": camera | {"rate_hz": 10.0, "longest_gap_s": None, "paired": None}},
        "findings": [{"input": "lidar", "level": "warn", "code": "missing", "text": MARKUP}],
        "stage_ms": {"detect": {"median": 81.25, "p95": 90.0}},
        "truth": {
            "file": MARKUP,
            "frames": 1,
            "agents": {"recall": 0.75},
            "importance": importance,
        },
    }


def write_run(folder, stamps_ns):
    """Frame N has tracks 10 N, 10 N + 1 and so on, and only `CRITICAL` has a near collision."""
    line = result_record(sample_result())
    with (folder / "agents.jsonl").open("w") as file:
        for index, stamp_ns in enumerate(stamps_ns):
            for row, agent in enumerate(line["agents"]):
                agent["track"] = 10 * index + row
                agent["time_to_collision"] = 0.5 if index == CRITICAL else None
            line["agents"][0]["caption"] = MARKUP
            file.write(json.dumps(line | {"stamp_ns": stamp_ns}) + "\n")
    (folder / "metrics.json").write_text(json.dumps(metrics_of(len(stamps_ns))))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """30 frames, with a pause and a jump back in their stamps. Frame N's picture is grey 8 N."""
    folder = tmp_path_factory.mktemp("run #1")
    times_ms = [*range(0, 1000, 100), *range(60_000, 61_000, 100), *range(500, 1500, 100)]
    stamps_ns = [START_NS + time_ms * 1_000_000 for time_ms in times_ms]
    write_run(folder, stamps_ns)
    with VideoWriter(folder / "overlay.mp4") as video:
        for index, stamp_ns in enumerate(stamps_ns):
            video.add(stamp_ns, np.full((75, 321, 3), 8 * index, np.uint8))
    return write_report(folder)


class Browser:
    def __init__(self, driver):
        self.driver, self.run = driver, driver.execute_script

    def open(self, path, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(path.as_uri() + fragment)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def wait(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, 60, 0.05).until(lambda _: self.run(f"return {condition}"))

    def wait_for_frame(self, index):
        self.wait(f"document.querySelector('#agents b')?.textContent.endsWith(' {10 * index}')")

    def click_timeline(self, share):
        from selenium.webdriver import ActionChains

        canvas, left_px = self.find("#timeline"), self.run("return Timeline.LEFT")
        width_px = canvas.size["width"]
        from_centre_px = round(left_px + share * (width_px - left_px) - width_px / 2)
        ActionChains(self.driver).move_to_element_with_offset(
            canvas, from_centre_px, 0
        ).click().perform()

    def grey_of_video(self):
        self.wait("video.readyState >= 2 && !video.seeking")
        png = np.frombuffer(self.find("video").screenshot_as_png, np.uint8)
        return np.median(cv2.imdecode(png, cv2.IMREAD_GRAYSCALE))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and chromedriver):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("needs chromium and chromedriver: apt install chromium chromium-driver")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    flags = [
        "headless",
        "disable-gpu",
        "disable-quic",
        "no-first-run",
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
        "host-resolver-rules=MAP * ~NOTFOUND",
        "disable-dev-shm-usage",
        "window-size=1400,1100",
    ]
    flags += ["no-sandbox"] * (os.geteuid() == 0)
    for flag in [*flags, f"user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(chromedriver)) as driver:
        yield Browser(driver)


def test_the_page_opens_on_its_first_frame_without_errors_or_downloads(browser, report):
    browser.open(report)
    browser.wait_for_frame(0)
    assert str(START_NS) in browser.find("#clock").text
    assert browser.find("#agents .level").text == "1 HIGH"
    assert browser.driver.get_log("browser") == []
    sources = "return [...document.querySelectorAll('[src]')].map((e) => e.getAttribute('src'))"
    assert browser.run(sources) == ["overlay.mp4"]


def test_a_click_on_the_timeline_seeks_video_and_table_alike_across_jumps(browser, report):
    browser.open(report)
    browser.click_timeline(4.45 / 4.9)  # the pause is cut to 2 s, and the jump back takes 0.1 s
    browser.wait_for_frame(25)
    assert browser.grey_of_video() == pytest.approx(8 * 25, abs=3)
    browser.find("#timeline").send_keys("\ue012")  # the left arrow key
    browser.wait_for_frame(24)
    assert browser.grey_of_video() == pytest.approx(8 * 24, abs=3)


def test_the_table_follows_the_playing_video_to_its_end(browser, report):
    browser.open(report, "#frame=24")
    browser.wait_for_frame(23)
    browser.find("#play").click()
    browser.wait_for_frame(29)


def test_the_nearest_collision_is_the_first_moment_and_a_link_to_it(browser, report):
    browser.open(report)
    browser.find("#moments a").click()
    browser.wait_for_frame(CRITICAL)


def test_text_from_the_bag_stays_text(browser, report):
    browser.open(report)
    browser.wait_for_frame(0)
    assert browser.run("return [window.ran, document.images.length]") == [None, 0]
    assert browser.find("h1").text == "<b>monday"
    for selector in ("#agents", "#moments", "#health", "#truth", ".alert"):
        assert MARKUP in browser.find(selector).text


def test_the_model_stands_beside_its_baseline(browser, report):
    browser.open(report)
    truth = browser.find("#truth").text
    assert "model 3 1.00 1.00" in truth
    assert "nearest first 3 0.58 -1.00" in truth
    assert "recall 0.75" in truth
    assert "81.2 90.0" in browser.find("#stages").text


def test_an_hour_without_its_video_stays_small_and_can_be_searched(browser, tmp_path):
    write_run(tmp_path, [START_NS + index * 200_000_000 for index in range(18_000)])
    page = write_report(tmp_path)
    assert page.stat().st_size < (tmp_path / "agents.jsonl").stat().st_size / 20
    browser.open(page, "#t=3000")
    browser.wait_for_frame(15_000)
    browser.wait("video.hidden")
    assert browser.find("#no-video").is_displayed()
    assert browser.find("#detail").is_displayed()
    browser.driver.get_log("browser")


def test_frames_with_no_agents_and_nothing_known_are_shown(browser, tmp_path):
    result = sample_result()
    blank = replace(result.ranking, agents=Agents.of(4))
    lines = [sample_result(tracks=()), replace(result, ranking=blank, ego=EgoState())]
    write_run(tmp_path, [])
    text = "\n".join(json.dumps(result_record(line)) for line in lines)
    (tmp_path / "agents.jsonl").write_text(text)
    browser.open(write_report(tmp_path))
    browser.wait("byId('ego').textContent.includes('none in this frame')")
    browser.find("#forward").click()
    browser.wait("byId('ego').textContent.includes('no ego motion')")
    assert browser.find("#agents td:nth-child(4)").text == "\N{EN DASH}"


def test_a_folder_without_a_run_is_refused(tmp_path):
    with pytest.raises(DrivesalError, match=r"no metrics\.json"):
        write_report(tmp_path)
