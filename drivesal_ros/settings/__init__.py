"""Every setting, defined once. ROS parameters, the YAML file and the docs follow from here."""

from typing import Literal

from drivesal_ros.settings.agents import AgentSettings
from drivesal_ros.settings.group import Group, setting
from drivesal_ros.settings.inputs import InputSettings
from drivesal_ros.settings.node import NodeSettings
from drivesal_ros.settings.outputs import OutputSettings
from drivesal_ros.settings.ranking import RankingSettings
from drivesal_ros.settings.saliency import SaliencySettings
from drivesal_ros.settings.vehicle import VehicleSettings


class Settings(Group):
    device: str = setting(
        "auto",
        "`auto` takes CUDA when present; or `cpu`, `cuda`, `cuda:N`.",
        pattern=r"^(auto|cpu|cuda(:\d+)?)$",
    )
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
