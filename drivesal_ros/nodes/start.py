"""A node's process, from start to a clean exit."""

import os
import signal
import sys
import traceback
from importlib import import_module
from typing import Any

from drivesal_ros.errors import DrivesalError

PARENT = "DRIVESAL_PARENT"  # the id of a process that the node must not outlive


class _Stop(BaseException):
    """SIGINT or SIGTERM came during the start. No `except Exception` may swallow it."""


def _on_signals(handler: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _stop(*_: object) -> None:
    _on_signals(signal.SIG_IGN)  # a terminal and `ros2 launch` each send their own
    raise _Stop


def start(name: str) -> None:
    """Run `create()` of the module `name`, until a signal or until the node is `done`."""
    status, node = 0, None
    try:
        _on_signals(_stop)
        import rclpy
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.signals import SignalHandlerOptions

        module = import_module(f"drivesal_ros.nodes.{name}")
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = module.create()
        node.begin()
        # From here on, an exception could land inside rclpy's C code and come out as another.
        _on_signals(lambda *_: setattr(node, "done", True))
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not node.done and os.environ.get(PARENT) in (None, str(os.getppid())):
            executor.spin_once(timeout_sec=0.2)
    except _Stop:
        pass
    except ImportError as error:
        advice = "Activate the venv that has drivesal_ros's libraries, and source the workspace."
        status = _fail(f"{sys.executable}: {error}. {advice}")
    except (DrivesalError, OSError) as error:
        status = _fail(str(error))
    except Exception:  # still shut down, or the shared memory would stay behind
        traceback.print_exc()
        status = 1
    _on_signals(signal.SIG_IGN)
    if node is not None:
        node.destroy_node()
    if "rclpy.utilities" in sys.modules:
        sys.modules["rclpy.utilities"].try_shutdown()
    # A frame may still be inside a network, and the interpreter cannot shut down under it.
    sys.stdout.flush()
    os._exit(status)


def _fail(text: str) -> int:
    print(f"error: {text}", file=sys.stderr, flush=True)
    return 1
