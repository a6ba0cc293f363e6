"""The perception node as `replay --live` runs it: one message at a time, and no frame dropped.

DDS keeps no order between topics, and its arrival times are not the bag's. So the player follows
each message with its time in the bag, and sends no more until the node has answered.
"""

from collections import deque
from typing import Any

from std_msgs.msg import Int64

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.roles import Role, live_topics
from drivesal_ros.nodes import topics
from drivesal_ros.nodes.perception import Perception


class Lockstep(Perception):
    """Answers each message with the number of results so far, and once with 0 when it is ready."""

    live = False

    def __init__(self) -> None:
        super().__init__()
        self._messages: deque[tuple[Role, Any]] = deque()
        self._times_ns: deque[int] = deque()
        self.create_subscription(Int64, topics.STEP, self._on_time, 10)
        self._answers = self.create_publisher(Int64, topics.ANSWER, 10)
        self._greeting = self.every(0.05, self._greet)

    def input_topics(self) -> dict[Role, tuple[str, ...]]:
        """CAN comes straight here, to keep its place among the other messages."""
        return live_topics(self.settings)

    def receive(self, role: Role, message: Any) -> None:
        self._messages.append((role, message))
        self._step()

    def _greet(self) -> None:
        if self.outlets.watched and self._answers.get_subscription_count():
            self._greeting.cancel()
            self._answers.publish(Int64(data=0))

    def _on_time(self, message: Any) -> None:
        self._times_ns.append(message.data)
        self._step()

    def _step(self) -> None:
        if self._times_ns and self._times_ns[0] == topics.END_OF_BAG:
            captures = self.intake.flush()
        elif self._times_ns and self._messages:
            captures = self.intake.add(*self._messages.popleft(), self._times_ns[0])
        else:
            return
        self._times_ns.popleft()
        for capture in captures:
            self.inference.submit(capture)
            self.inference.worker.wait()
            if self.inference.fault:
                raise DrivesalError(self.inference.fault)
        self._answers.publish(Int64(data=self.inference.results))


create = Lockstep
