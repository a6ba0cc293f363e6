from drivesal_ros.nodes.benchmark.transport import measure_transport
from drivesal_ros.nodes.soak import soak


def test_the_transport_benchmark_accounts_for_its_frames():
    transport = measure_transport(frames=5, compressed=True, size_px=(96, 64))
    assert transport.sent == 5 > transport.lost
    assert 0 < transport.outbound_ms < transport.total_ms <= transport.p99_ms


def test_a_short_soak_answers_every_sound_image():
    run = soak(frames=45)
    assert run.corrupt_messages > 0 and 40 <= run.results <= run.frames
    assert set(run.growth) == {"perception", "visualizer"}
