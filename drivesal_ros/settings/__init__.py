"""Every setting, defined once. ROS parameters, the YAML file and the docs follow from here."""

import re
from typing import Literal

from pydantic import field_validator

from drivesal_ros.settings.agents import AgentSettings
from drivesal_ros.settings.group import Group, setting
from drivesal_ros.settings.inputs import InputSettings
from drivesal_ros.settings.node import NodeSettings
from drivesal_ros.settings.outputs import OutputSettings
from drivesal_ros.settings.ranking import RankingSettings
from drivesal_ros.settings.saliency import SaliencySettings
from drivesal_ros.settings.vehicle import VehicleSettings


class Settings(Group):
    device: str = setting("auto", "`auto` takes CUDA when present; or `cpu`, `cuda`, `cuda:N`.")
    precision: Literal["fast", "float32"] = setting(
        "fast", "`fast` is the device's tuned path; `float32` is plain PyTorch, the reference."
    )
    vehicle: VehicleSettings = VehicleSettings()
    inputs: InputSettings = InputSettings()
    agents: AgentSettings = AgentSettings()
    saliency: SaliencySettings = SaliencySettings()
    ranking: RankingSettings = RankingSettings()
    outputs: OutputSettings = OutputSettings()
    node: NodeSettings = NodeSettings()

    @field_validator("device")
    @classmethod
    def _is_a_device(cls, name: str) -> str:
        if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,2})?", name):
            raise ValueError("it must be auto, cpu, cuda or cuda:N")
        return name
