"""Our nodes as child processes, on a DDS domain of their own that never leaves this machine."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import rclpy
from filelock import FileLock, Timeout
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from drivesal_ros.dds import ALLOCATOR, local_variables
from drivesal_ros.errors import DrivesalError
from drivesal_ros.nodes.start import PARENT
from drivesal_ros.settings import Settings
from drivesal_ros.settings.files import save_settings

_DOMAINS = range(215, 233)  # valid, and above those that people choose
_EXIT_S = 15.0
_FINISHING = ("bag_player", "can_decoder")  # these may end by themselves


@dataclass(frozen=True)
class Child:
    """A node's process, and the file that holds all it has said."""

    name: str
    process: subprocess.Popen[bytes]
    log: Path

    def stop(self, number: int = signal.SIGTERM) -> int:
        """End it with a signal, and return its exit status."""
        self.process.send_signal(number)
        try:
            return self.process.wait(_EXIT_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()

    def check(self) -> None:
        """Raise the node's last words if it has ended unasked since the last check."""
        if self.process.returncode is not None or self.process.poll() is None:
            return
        if self.process.returncode == 0 and self.name in _FINISHING:
            return
        lines = self.log.read_text("utf-8", errors="replace").splitlines()
        errors = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
        ended = f"The {self.name} node ended with status {self.process.returncode}."
        raise DrivesalError(errors[-1] if errors else " ".join([ended, *lines[-1:]]))


class Session(ExitStack):
    """As a context manager: `node` is this process's way into the domain."""

    def __enter__(self) -> "Session":
        self._children: list[Child] = []
        try:
            self._folder = Path(self.enter_context(TemporaryDirectory(prefix="drivesal-")))
            self._domain = self._claim_domain()
            os.environ.update(local_variables(), ROS_LOG_DIR=str(self._folder))
            context = rclpy.Context()
            options = {"context": context, "signal_handler_options": SignalHandlerOptions.NO}
            rclpy.init(args=[], domain_id=self._domain, **options)
            self.callback(context.try_shutdown)
            self.node = rclpy.create_node("session", context=context)
            self.callback(self.node.destroy_node)
            self._executor = SingleThreadedExecutor(context=context)
            self._executor.add_node(self.node)
            self.callback(self._executor.shutdown)  # it would keep the shared memory alive
        except BaseException:
            self.close()
            raise
        return self

    def start(
        self,
        name: str,
        settings: Settings | None = None,
        parameters: Mapping[str, object] | None = None,
        ros_args: Sequence[str] = (),
    ) -> Child:
        """Start the node of the module `name`. It ends with the session, or with this process."""
        stem = self._folder / str(len(self._children))
        params, log = stem.with_suffix(".yaml"), stem.with_suffix(".log")
        save_settings(params, settings or Settings())
        command = [sys.executable, "-m", "drivesal_ros.nodes", name, "--ros-args"]
        for key, value in {"params_file": str(params), **(parameters or {})}.items():
            command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        own = {"ROS_DOMAIN_ID": str(self._domain), PARENT: str(os.getpid())}
        with log.open("wb") as file:
            process = subprocess.Popen(
                [*command, *ros_args],
                env={**ALLOCATOR, **os.environ, **own},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
            )
        self._children.append(Child(name, process, log))
        self.callback(self._children[-1].stop)
        return self._children[-1]

    def spin_until(self, done: Callable[[], object], timeout_s: float) -> bool:
        """Take messages until `done()` or the timeout, and say which. A failed node is an error."""
        deadline_s = time.monotonic() + timeout_s
        while not done():
            for child in self._children:
                child.check()
            if (left_s := deadline_s - time.monotonic()) <= 0:
                return False
            self._executor.spin_once(timeout_sec=min(left_s, 0.05))
        return True

    def wait_for(self, what: str, done: Callable[[], object], timeout_s: float = 600.0) -> None:
        """As `spin_until`, but the timeout is an error. The default outlasts a download."""
        if not self.spin_until(done, timeout_s):
            raise DrivesalError(
                f"Gave up waiting for {what} after {timeout_s:.0f} s. "
                "DDS needs 128 MiB of /dev/shm for each process."
            )

    def _claim_domain(self) -> int:
        for domain in _DOMAINS:
            with suppress(Timeout, PermissionError):
                path = Path(gettempdir(), f"drivesal-domain-{domain}.lock")
                self.enter_context(FileLock(path, timeout=0))
                return domain
        raise DrivesalError(
            f"{len(_DOMAINS)} live runs are under way already. Wait for one to end."
        )
