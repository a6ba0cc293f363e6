"""Which of a bag's topics plays each role: the one that is named, or the only one that fits."""

import re
from collections.abc import Mapping

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs import roles
from drivesal_ros.inputs.health import Finding
from drivesal_ros.inputs.roles import Role
from drivesal_ros.replay.bags.storage import Topic
from drivesal_ros.settings import Settings
from drivesal_ros.settings.inputs import UNUSED

# Topics of a fitting type that are not the sensor itself.
_LOOKALIKES = {
    Role.CAMERA: re.compile(r"depth|disparity", re.IGNORECASE),
    Role.EGO: re.compile(r"cmd|command"),
}


def candidates(
    role: Role, topics: Mapping[str, Topic], chosen: Mapping[Role, Topic]
) -> list[Topic]:
    """The topics that suit a role best, given those already chosen."""
    lookalike = _LOOKALIKES.get(role)
    fitting = [
        topic
        for name, topic in sorted(topics.items())
        if topic.count
        and topic.msgtype in roles.TYPES[role]
        and topic.msgtype not in roles.VAGUE_TYPES
        and not roles.is_ours(name)
        and not (lookalike and lookalike.search(name))
    ]
    names = roles.DEFAULT_TOPICS[role]
    if role is Role.CAMERA_INFO and Role.CAMERA in chosen:
        names = (roles.info_topic_beside(chosen[Role.CAMERA].name),)
    for name in names:
        if named := _called(name, fitting):
            return named
    if role in (Role.TF, Role.TF_STATIC):
        return []
    if role is Role.CAMERA:  # raw and compressed forms of one camera are one candidate
        raw = {topic.name for topic in fitting}
        return [t for t in fitting if t.name.rpartition("/compressed")[0] not in raw]
    if role is Role.CAMERA_INFO:  # another camera's calibration is worse than none
        others = {roles.info_topic_beside(t.name) for t in topics.values() if _is_image(t)}
        return [topic for topic in fitting if topic.name not in others]
    best = min((roles.TYPES[role].index(topic.msgtype) for topic in fitting), default=0)
    return [topic for topic in fitting if topic.msgtype == roles.TYPES[role][best]]


def choose_topics(
    topics: Mapping[str, Topic], settings: Settings
) -> tuple[dict[Role, Topic], list[Finding]]:
    """The topic of each role that has one, and a finding for each that is missed."""
    graph = {name: [topic.msgtype] for name, topic in topics.items() if topic.count}
    chosen: dict[Role, Topic] = {}
    findings = []
    for role in Role:
        name = roles.named_topic(role, settings)
        if name == UNUSED or (role is Role.EGO and settings.inputs.can.dbc and _has_can(topics)):
            continue
        if name:
            found = _called(name, [topic for topic in topics.values() if topic.count])
        else:
            found = candidates(role, topics, chosen)
        if len(found) > 1:
            raise DrivesalError(
                f"Several topics could be the {role.value}: {roles.listed(t.name for t in found)}. "
                f"Set {roles.TOPIC_SETTINGS.get(role, 'one')} in a parameter file; "
                "`drivesal check` writes one."
            )
        if found and found[0].msgtype in roles.TYPES[role]:
            chosen[role] = found[0]
            continue
        names = [t.name for t in found] or ([name] if name else roles.DEFAULT_TOPICS[role])
        finding = roles.diagnose_topic(role, names, graph, "The bag has no") if names else None
        if finding and (name or role is Role.CAMERA):
            raise DrivesalError(finding.text)
        if finding:
            findings.append(finding)
    if Role.CAMERA not in chosen:
        raise DrivesalError("A camera is needed, so inputs.camera.topic cannot be none.")
    return chosen, findings


def _called(name: str, topics: list[Topic]) -> list[Topic]:
    """The topic of this name, or else those that have it in a namespace."""
    name = "/" + name.lstrip("/")
    exact = [topic for topic in topics if "/" + topic.name.lstrip("/") == name]
    return exact or [topic for topic in topics if topic.name.endswith(name)]


def _is_image(topic: Topic) -> bool:
    return topic.msgtype in roles.TYPES[Role.CAMERA]


def _has_can(topics: Mapping[str, Topic]) -> bool:
    return bool(candidates(Role.CAN, topics, {}))
