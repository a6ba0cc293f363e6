import os
import subprocess
import sys

from sensor_msgs.msg import CompressedImage

PUBLISHER = """
import time, rclpy
from sensor_msgs.msg import CompressedImage
rclpy.init()
outlet = rclpy.create_node("grey").create_publisher(CompressedImage, "/grey", 1)
while True:
    outlet.publish(CompressedImage(data=bytes([0x80]) * 200_000))
    time.sleep(0.1)
"""


def test_a_large_message_arrives_whole_whatever_its_bytes(session):
    """Unfragmented, Fast DDS 2.14 takes a 0x80 near the end for a trailer of its own."""
    received = []
    session.node.create_subscription(CompressedImage, "/grey", received.append, 1)
    domain = {"ROS_DOMAIN_ID": str(session.node.context.get_domain_id())}
    with subprocess.Popen([sys.executable, "-c", PUBLISHER], env=os.environ | domain) as process:
        session.spin_until(lambda: received, 20)
        process.terminate()
    assert bytes(received[0].data) == bytes([0x80]) * 200_000
