"""Subscriptions that follow the graph: whichever accepted type and QoS the publishers have."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.health import Finding, Severity
from drivesal_ros.inputs.roles import TYPES, Role, diagnose_topic
from drivesal_ros.nodes.base import SettingsNode

# Large messages wait in short queues; the small ones come in bursts.
_DEPTHS = {Role.CAMERA: 2, Role.LIDAR: 3, Role.CAN: 2000}
_SMALL_DEPTH = 100
LATCHED = (Role.TF_STATIC, Role.CAMERA_INFO)


def message_class(type_name: str) -> Any:
    """The rclpy class of a type such as `sensor_msgs/msg/Image`."""
    package, _, name = type_name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError) as error:
        raise DrivesalError(f"{type_name} is not installed. Source {package}.") from error


def resolve_topics(node: SettingsNode, names: Iterable[str]) -> tuple[str, ...]:
    """Full names. As with image_transport, remapping a topic takes its `/compressed` along."""
    resolve, resolved = node.resolve_topic_name, []
    for name in names:
        try:
            remapped = resolve(name) != resolve(name, only_expand=True)
        except (RuntimeError, ValueError) as error:
            raise DrivesalError(f"{name!r} is not a valid ROS topic name.") from error
        base = name if remapped else name.removesuffix("/compressed")
        resolved.append(resolve(base) + name[len(base) :])
    return tuple(resolved)


class _Choice(NamedTuple):
    topic: str
    type_name: str
    reliability: ReliabilityPolicy
    durabilities: frozenset[DurabilityPolicy]


class Subscriptions:
    """One topic for each role. Call `refresh` often: publishers come, go and change."""

    def __init__(
        self,
        node: SettingsNode,
        names: Mapping[Role, tuple[str, ...]],
        deliver: Callable[[Role, Any], None],
    ) -> None:
        """Of a role's `names`, the first that is published is used."""
        self._node, self._deliver = node, deliver
        self._names = {role: resolve_topics(node, names[role]) for role in names}
        self._chosen: dict[Role, _Choice] = {}
        self._subscriptions: dict[Role, list[Any]] = {}
        self._faults: dict[Role, Finding] = {}
        self._published: set[Role] = set()

    @property
    def topics(self) -> dict[Role, str]:
        """The topic that each subscribed role listens to."""
        return {role: choice.topic for role, choice in self._chosen.items()}

    def refresh(self) -> list[Role]:
        """Subscribe where a publisher has appeared or changed, and return those roles."""
        changed = []
        self._faults.clear()
        self._published.clear()
        for role in self._names:
            choice = self._choose(role)
            if choice and choice != self._chosen.get(role):
                try:
                    self._subscribe(role, choice)
                    changed.append(role)
                except DrivesalError as error:
                    self._fault(role, "type_missing", f"{choice.topic}: {error}")
        return changed

    def findings(self) -> list[Finding]:
        """Why roles cannot be heard, as far as the graph shows."""
        graph = {
            topic: types
            for topic, types in self._node.get_topic_names_and_types()
            if self._node.count_publishers(topic)
        }
        unpublished = [role for role in self._names if role not in self._published]
        found = (diagnose_topic(role, self._names[role], graph) for role in unpublished)
        return [*self._faults.values(), *filter(None, found)]

    def close(self) -> None:
        for role in list(self._chosen):
            self._unsubscribe(role)

    def _choose(self, role: Role) -> _Choice | None:
        for topic in self._names[role]:
            publishers = self._node.get_publishers_info_by_topic(topic)
            for type_name in TYPES[role]:
                if offers := [p.qos_profile for p in publishers if p.topic_type == type_name]:
                    self._published.add(role)
                    # A latched message reaches only a latched subscription, and others only others.
                    durabilities = (
                        offer.durability if role in LATCHED else DurabilityPolicy.VOLATILE
                        for offer in offers
                    )
                    reliability = self._reliability(role, topic, offers)
                    return _Choice(topic, type_name, reliability, frozenset(durabilities))
        return None

    def _reliability(self, role: Role, topic: str, offers: list[QoSProfile]) -> ReliabilityPolicy:
        wish = self._node.settings.node.reliability
        offered = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        if wish == "reliable" and not offered:
            text = (
                f"Incompatible QoS: {topic} is published best effort, which a reliable "
                "subscription never hears. Set node.reliability to auto."
            )
            self._fault(role, "incompatible_qos", text)
        # Best effort would never be sent what was latched before we came.
        if wish == "reliable" or (offered and (wish == "auto" or role in LATCHED)):
            return ReliabilityPolicy.RELIABLE
        return ReliabilityPolicy.BEST_EFFORT

    def _subscribe(self, role: Role, choice: _Choice) -> None:
        kind = message_class(choice.type_name)
        self._unsubscribe(role)
        depth, deliver = _DEPTHS.get(role, _SMALL_DEPTH), partial(self._deliver, role)
        profiles = (
            QoSProfile(depth=depth, reliability=choice.reliability, durability=durability)
            for durability in choice.durabilities
        )
        self._subscriptions[role] = [
            self._node.create_subscription(kind, choice.topic, deliver, qos) for qos in profiles
        ]
        self._chosen[role] = choice
        quality = choice.reliability.name.lower().replace("_", " ")
        self._node.get_logger().info(f"{role.value}: {choice.topic}, {choice.type_name}, {quality}")

    def _unsubscribe(self, role: Role) -> None:
        self._chosen.pop(role, None)
        for subscription in self._subscriptions.pop(role, []):
            self._node.destroy_subscription(subscription)

    def _fault(self, role: Role, code: str, text: str) -> None:
        level = Severity.ERROR if role is Role.CAMERA else Severity.WARN
        self._faults[role] = Finding(role.value, level, code, text)
