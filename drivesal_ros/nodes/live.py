"""`replay --live`: a drive through the running node over DDS, and what it publishes."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from sensor_msgs.msg import Image
from std_msgs.msg import Int64

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.capture import Capture
from drivesal_ros.inputs.intake import Intake
from drivesal_ros.inputs.roles import TOPIC_SETTINGS, Role
from drivesal_ros.msg import RankedAgentArray
from drivesal_ros.nodes import topics
from drivesal_ros.nodes.playback import publishers_for
from drivesal_ros.nodes.session import Session
from drivesal_ros.outputs.messages import read_result
from drivesal_ros.replay.drive import Drive
from drivesal_ros.scene.arrays import Pixels
from drivesal_ros.scene.result import Result
from drivesal_ros.settings import Settings
from drivesal_ros.settings.files import flatten, settings_from


def live_results(
    drive: Drive, settings: Settings, intake: Intake
) -> Iterator[tuple[Pixels, Result]]:
    """Each image with the node's result for it. `intake` sees what the node's own intake sees."""
    with Session() as session:
        player = _Player(session, drive, _for_the_node(settings, drive))
        for role, record in drive.records():
            captures = drive.feed(intake, role, record)
            try:
                drive.bag.decode(record)
                cdr = bytes(drive.bag.cdr(record))
            except DrivesalError:
                continue  # DDS would drop it unseen; the intake has counted it
            player.outlets[role].publish(cdr)
            yield from player.step(record.time_ns, captures)
        yield from player.step(topics.END_OF_BAG, intake.flush())


def _for_the_node(settings: Settings, drive: Drive) -> Settings:
    """Whatever the vehicle's settings, nothing may be lost or left out here."""
    unnamed = drive.topics.keys() & {Role.STEERING, Role.TURN_SIGNAL}
    names = {TOPIC_SETTINGS[role]: f"vehicle/{role.value}" for role in unnamed}
    return settings_from(
        flatten(settings) | names | {"node.autostart": True, "node.reliability": "auto"}
    )


class _Player:
    """The other half of `lockstep.Lockstep`."""

    def __init__(self, session: Session, drive: Drive, settings: Settings) -> None:
        self._session, node = session, session.node
        self.outlets = publishers_for(node, drive, settings)
        self._steps = node.create_publisher(Int64, topics.STEP, 10)
        self._answers = self._inbox(Int64, topics.ANSWER)
        self._agents = self._inbox(RankedAgentArray, topics.AGENTS)
        self._saliency = self._inbox(Image, topics.SALIENCY)
        self._results = 0
        session.start("lockstep", settings)
        outlets = [self._steps, *self.outlets.values()]
        session.wait_for(
            "the perception node",
            lambda: self._answers and all(outlet.get_subscription_count() for outlet in outlets),
        )
        self._answers.clear()

    def step(self, time_ns: int, captures: list[Capture]) -> Iterator[tuple[Pixels, Result]]:
        """Have the node take the message just sent. `captures` are those that it completes."""
        self._steps.publish(Int64(data=time_ns))
        frames = [frame for capture in captures if (frame := capture.decode())]
        self._results += len(frames)
        self._session.wait_for("the node's answer", lambda: self._answers)
        if self._answers.popleft().data != self._results:
            raise DrivesalError("The node and replay disagree about which images can be read.")
        for frame in frames:
            self._session.wait_for("a result", lambda: self._agents and self._saliency)
            yield frame.image_rgb, read_result(self._agents.popleft(), self._saliency.popleft())

    def _inbox(self, kind: type, topic: str) -> deque[Any]:
        inbox: deque[Any] = deque()
        self._session.node.create_subscription(kind, topic, lambda m: inbox.append(m), 100)
        return inbox
