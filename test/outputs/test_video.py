from pathlib import Path

import av
import numpy as np
import pytest

from drivesal_ros.outputs.video import VideoWriter

RGB = (200, 40, 90)


def written(path, times_ms, sizes=None):
    with VideoWriter(path) as video:
        for time_ms, size in zip(times_ms, sizes or [(48, 64)] * len(times_ms), strict=True):
            video.add(1_700_000_000 * 10**9 + round(time_ms * 1e6), np.full((*size, 3), RGB, "u1"))
    with av.open(str(path.resolve())) as container:
        assert container.streams.video[0].codec_context.name == "vp9"
        return list(container.decode())


def test_frames_are_timed_by_their_stamps(tmp_path):
    frames = written(tmp_path / "v.mp4", [0, 33.4, 66.8, 500, 1500])
    assert [frame.time for frame in frames] == pytest.approx([0, 0.033, 0.067, 0.5, 1.5])


def test_no_frame_is_lost_when_stamps_repeat_or_jump(tmp_path):
    frames = written(tmp_path / "v.mp4", [0, 0, -5000, 3_600_000, 3_600_001])
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.2, 2.2, 2.201])


def test_odd_and_changing_sizes_keep_their_colour(tmp_path):
    for frame in written(tmp_path / "v.mp4", [0, 100], [(75, 121), (200, 300)]):
        pixels = frame.to_ndarray(format="rgb24")
        assert pixels.shape == (76, 122, 3)
        assert pixels[40, 60] == pytest.approx(RGB, abs=5)


def test_a_colon_in_the_path_is_part_of_the_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(written(Path("monday:1.mp4"), [0])) == 1


def test_an_interrupted_video_still_plays(tmp_path):
    with pytest.raises(KeyboardInterrupt), VideoWriter(tmp_path / "v.mp4") as video:
        video.add(0, np.zeros((48, 64, 3), np.uint8))
        raise KeyboardInterrupt
    with av.open(str(tmp_path / "v.mp4")) as container:
        assert len(list(container.decode())) == 1
