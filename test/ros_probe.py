"""A test's way of talking to running nodes."""

import itertools
import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from drivesal_ros.msg import RankedAgentArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image

from drivesal_ros.nodes.toy_vehicle import CAMERA, PERIOD_NS, Broadcast
from drivesal_ros.outputs.messages import image_message
from drivesal_ros.outputs.typestore import stamp_ns_of

PATIENCE_S = 120  # only a failing test waits this long
_stamps_ns = itertools.count(1_700_000_000 * 10**9, PERIOD_NS)


class Probe:
    """Closing it takes away its publishers and subscriptions, and leaves the nodes running."""

    def __init__(self, session, vehicle=None, namespace=""):
        self.session, self.node, self.vehicle = session, session.node, vehicle
        self._namespace = namespace
        self.agents = self.listen(RankedAgentArray, f"{namespace}/drivesal/agents")
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")

    def close(self):
        for subscription in list(self.node.subscriptions):
            self.node.destroy_subscription(subscription)
        for publisher in list(self.node.publishers):
            self.node.destroy_publisher(publisher)

    def listen(self, kind, topic):
        inbox = []
        self.node.create_subscription(kind, topic, lambda message: inbox.append(message), 100)
        return inbox

    def until(self, done):
        assert self.session.spin_until(done, PATIENCE_S)

    def keep(self, doing, until):
        """Repeat an action until it has had its effect."""
        deadline_s = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline_s:
            doing()
            if self.session.spin_until(until, 0.1):
                return
        raise AssertionError("it never had its effect")

    def next_messages(self):
        """The vehicle's next frame, and its stamp."""
        stamp_ns = next(_stamps_ns)
        messages = self.vehicle.messages(stamp_ns).items()
        return stamp_ns, {(t if "tf" in t else self._namespace + t): m for t, m in messages}

    def drive(self):
        """Become the vehicle, and send frames until one comes back with all of its inputs."""
        self.broadcast = Broadcast(self.node, self.next_messages()[1])
        self.until(self.broadcast.heard)
        return self.result(
            lambda r: r.has_lidar and r.has_ego and r.has_tracks and r.has_calibration
        )

    def send(self, without=None, edit=lambda messages: messages):
        stamp_ns, messages = self.next_messages()
        self.broadcast.send({t: m for t, m in edit(messages).items() if t != without})
        return stamp_ns

    def add_raw_camera(self, qos, width_px=64):
        """Returns the `edit` that sends a grey raw image in place of the compressed one."""
        self.broadcast.outlets["raw"] = self.node.create_publisher(Image, "/camera/image_raw", qos)
        grey = np.full((width_px * 5 // 8, width_px, 3), 90, np.uint8)

        def as_raw(messages):
            stamp_ns = stamp_ns_of(messages.pop(CAMERA))
            return messages | {"raw": image_message(grey, stamp_ns, "camera_optical")}

        return as_raw

    def result(self, wanted=lambda result: True, **how):
        """Send frames until one of them has such a result."""
        sent = []

        def found():
            return next((r for r in self.agents if stamp_ns_of(r) in sent and wanted(r)), None)

        self.keep(lambda: sent.append(self.send(**how)), found)
        return found()

    def status(self, subject, wanted=lambda status: True, doing=lambda: None):
        """The next such status of a subject on /diagnostics."""

        def found():
            statuses = (status for array in self._diagnostics for status in array.status)
            return next(
                (s for s in statuses if s.name.endswith(f": {subject}") and wanted(s)), None
            )

        self._diagnostics.clear()
        self.keep(doing, found)
        return found()

    def fault(self, subject, code, **how):
        return self.status(subject, lambda status: code in values(status)["faults"], **how)

    def call(self, kind, service, request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        future = client.call_async(request)
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def set(self, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call(SetParameters, "/perception/set_parameters", request).results[0]


def values(status):
    return {pair.key: pair.value for pair in status.values}
