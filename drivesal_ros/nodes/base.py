"""What all our nodes share: settings as parameters, and steady timers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter

from drivesal_ros.errors import DrivesalError
from drivesal_ros.settings.files import flatten, load_settings, settings_from
from drivesal_ros.settings.listing import definitions

_OF_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class SettingsNode(Node):
    """A node with one parameter for each setting. Parameters override those of `params_file`."""

    done = False  # True ends the process

    def __init__(self, name: str, **own_defaults: Any) -> None:
        """`own_defaults` are this node's parameters that are not settings; they end up in `own`."""
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        given = {
            key: parameter.value
            for key, parameter in self.get_parameters_by_prefix("").items()
            if not key.startswith(_OF_ROS)
        }
        for key in given:
            self.undeclare_parameter(key)
        self.own = {k: given.pop(k, v) for k, v in {"params_file": "", **own_defaults}.items()}
        file = self.own["params_file"]
        self.settings = load_settings(Path(file) if file else None, given)

        for key, value in self.own.items():
            self.declare_parameter(key, value, ParameterDescriptor(read_only=True), True)
        for key, value in flatten(self.settings).items():
            # Dynamic typing lets 2 stand for 2.0; the settings do the checking.
            about = ParameterDescriptor(
                description=definitions()[key].description, dynamic_typing=True
            )
            self.declare_parameter(key, value, about, ignore_override=True)
        self.add_on_set_parameters_callback(self._change)

    def begin(self) -> None:
        """Called once before the node spins. Work that can fail or take long belongs here."""

    def settings_in_use(self) -> bool:
        """Whether something has been built from the settings, so that only live ones may change."""
        return True

    def every(self, period_s: float, callback: Callable[[], object]) -> Any:
        """A timer that runs whether or not simulated time does."""
        return self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _change(self, parameters: list[Parameter]) -> SetParametersResult:
        now = flatten(self.settings)
        changes = {p.name: p.value for p in parameters if p.name in now and p.value != now[p.name]}
        try:
            for key in changes:
                if self.settings_in_use() and not definitions()[key].live:
                    raise DrivesalError(f"{key} cannot change while the node runs. Restart it.")
            self.settings = settings_from(now | changes)
        except DrivesalError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
