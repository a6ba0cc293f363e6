"""Makes `.venv`: the Python libraries, ROS 2 where none is sourced, our messages, the models.

It needs only the standard library. A step runs again only when what it depends on has changed.
"""

import fcntl
import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
WORKSPACE = VENV / "ros"
INSTALL = WORKSPACE / "install"
SITE_PACKAGES = Path("lib", "python{}.{}".format(*sys.version_info), "site-packages")
STAND_INS = ("can_msgs", "tf2_msgs", "vision_msgs")

STAND_IN_PACKAGE = """<package format="3">
  <name>{name}</name><version>0.0.0</version><description>Stand-in for {name}</description>
  <maintainer email="drivesal_ros@example.invalid">The drivesal_ros project</maintainer>
  <license>Apache-2.0</license><member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""
STAND_IN_CMAKE = """cmake_minimum_required(VERSION 3.16)
project({name})
foreach(package ament_cmake geometry_msgs rosidl_default_generators std_msgs)
  find_package(${{package}} REQUIRED)
endforeach()
rosidl_generate_interfaces({name} {messages} DEPENDENCIES geometry_msgs std_msgs)
ament_package()
"""


def sourced_prefixes() -> list[Path]:
    """The prefixes of a ROS 2 that is sourced and is not our own. Empty where there is none."""
    prefixes = [Path(p) for p in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if p]
    others = [prefix for prefix in prefixes if not prefix.is_relative_to(VENV)]
    return others if any((prefix / "share" / "rclpy").is_dir() for prefix in others) else []


def missing_tools(has_ros: bool) -> list[str]:
    needs = {
        "CMake (apt install cmake)": shutil.which("cmake"),
        "a C++ compiler (apt install g++)": shutil.which(os.environ.get("CXX", "c++")),
        "Python's headers (apt install python3-dev)": Path(
            sysconfig.get_path("include"), "Python.h"
        ).exists(),
        "Python's venv module (apt install python3-venv)": Path(
            sysconfig.get_path("stdlib"), "ensurepip"
        ).exists(),
        "Python 3.10 to 3.13 (make PYTHON=python3.12)": (3, 10) <= sys.version_info < (3, 14),
        "a sourced ROS 2 (its wheels are for x86-64 Linux only)": has_ros
        or (sys.platform, platform.machine()) == ("linux", "x86_64"),
    }
    return [name for name, found in needs.items() if not found]


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    """Run a command quietly. If it fails, show the end of what it said."""
    log = VENV / "set_up.log"
    with log.open("w") as file:
        done = subprocess.run(command, cwd=ROOT, env=env, stdout=file, stderr=subprocess.STDOUT)
    if done.returncode:
        print(*log.read_text(errors="replace").splitlines()[-25:], sep="\n", file=sys.stderr)
        sys.exit(f"error: set-up stopped for the reason above. The whole output is in {log}.")


def step(name: str, action: Callable[[], None], *patterns: str) -> None:
    """Run `action` unless it has finished before, here, on the files that match `patterns`."""
    digest = hashlib.sha256(bytes(ROOT))
    for path in sorted(path for pattern in patterns for path in ROOT.glob(pattern)):
        digest.update(bytes(path) + path.read_bytes())
    stamp = VENV / "stamps" / name
    if not stamp.exists() or stamp.read_text() != digest.hexdigest():
        print(f"Setting up the {name}; the first time, this takes minutes.", flush=True)
        stamp.unlink(missing_ok=True)
        action()
        stamp.write_text(digest.hexdigest())


def install_libraries(has_ros: bool) -> None:
    lock = ROOT / "requirements" / "lock.txt"
    if not (VENV / "bin" / "pip").exists():
        run(sys.executable, "-m", "venv", *["--system-site-packages"] * has_ros, VENV)
    if has_ros:
        # What came with the machine stays: ROS was built for its NumPy, a Jetson for its torch.
        present = {re.sub(r"[_.]", "-", d.name or "").lower() for d in metadata.distributions()}
        pins = [pin for pin in lock.read_text().splitlines() if pin.split("==")[0] not in present]
        if "torch" in present:
            pins = [pin for pin in pins if not re.match(r"torch|triton|nvidia-|cuda-", pin)]
        lock = VENV / "lock.txt"
        lock.write_text("\n".join(pins))
    ros = ["colcon-ros", "colcon-bash"] if has_ros else ["-r", "requirements/ros.txt"]
    run(PYTHON, "-m", "pip", "install", "-c", lock, "-e", ".[captions,dev,ray]", *ros)


def repair_wheels() -> None:
    """The wheels' CMake files name two include folders of the machine that built them."""
    numpy = [PYTHON, "-c", "import numpy; print(numpy.get_include())"]
    folders = f"{sysconfig.get_path('include')};{subprocess.check_output(numpy, text=True).strip()}"
    for path in VENV.glob("share/*/cmake/*generator_pyExport.cmake"):
        text = re.sub(r'(?<=")[^";]+;[^";]+/numpy/_?core/include', folders, path.read_text())
        path.unlink()  # it may be a hard link into an installer's cache
        path.write_text(text)


def write_stand_in(name: str) -> Path:
    folder = WORKSPACE / "src" / name
    shutil.copytree(ROOT / "msg" / "external" / name, folder / "msg", dirs_exist_ok=True)
    messages = " ".join(f"msg/{path.name}" for path in sorted(folder.glob("msg/*.msg")))
    (folder / "package.xml").write_text(STAND_IN_PACKAGE.format(name=name))
    (folder / "CMakeLists.txt").write_text(STAND_IN_CMAKE.format(name=name, messages=messages))
    return folder


def build_workspace(sourced: list[Path]) -> None:
    prefixes = sourced or [VENV]
    if not sourced:
        repair_wheels()
    absent = [n for n in STAND_INS if not any((p / "share" / n).is_dir() for p in prefixes)]
    underlay = os.pathsep.join(map(str, prefixes))
    env = {
        **os.environ,
        "AMENT_PREFIX_PATH": underlay,
        "CMAKE_PREFIX_PATH": underlay,
        "PATH": f"{PYTHON.parent}{os.pathsep}{os.environ['PATH']}",
    }
    run(
        *(PYTHON, "-m", "colcon", "--log-base", WORKSPACE / "log", "build"),
        *("--paths", ROOT, *map(write_stand_in, absent)),
        *("--build-base", WORKSPACE / "build", "--install-base", INSTALL),
        *("--merge-install", "--symlink-install"),
        *("--cmake-args", "-Wno-dev", "-DBUILD_TESTING=OFF", f"-DPython3_EXECUTABLE={PYTHON}"),
        env=env,
    )
    expose_workspace(sourced)


def expose_workspace(sourced: list[Path]) -> None:
    """Write `env.sh`. The checkout comes first on the path, so edits need no build."""
    root, venv, install = (shlex.quote(str(path)) for path in (ROOT, VENV, INSTALL))
    lines = [
        *[f"export AMENT_PREFIX_PATH={venv}"] * (not sourced),
        f". {install}/setup.sh",
        f'export PATH={venv}/bin:"$PATH" PYTHONPATH={root}:"$PYTHONPATH"',
    ]
    (WORKSPACE / "env.sh").write_text("\n".join(lines) + "\n")
    if not sourced:
        # The wheels put every `ros_*.libs` on the library path, so nothing need be sourced.
        libraries = VENV / SITE_PACKAGES / "ros_drivesal_workspace.libs"
        libraries.unlink(missing_ok=True)
        libraries.symlink_to(INSTALL / "lib")
        libraries.with_suffix(".pth").write_text(f"{ROOT}\n{INSTALL / SITE_PACKAGES}\n")


def warm_models() -> None:
    """One frame of the demo fetches the pretrained models and builds the runtime's cache."""
    with TemporaryDirectory() as out:
        run(PYTHON, "-m", "drivesal_ros", "demo", "--frames", "1", "--out", out)


def main() -> None:
    sourced = sourced_prefixes()
    if missing := missing_tools(bool(sourced)):
        sys.exit(f"error: set-up needs {'; '.join(missing)}.")
    (VENV / "stamps").mkdir(parents=True, exist_ok=True)
    with (VENV / "stamps" / "made-with").open("a+") as made_with:
        fcntl.flock(made_with, fcntl.LOCK_EX)
        ros = os.environ.get("ROS_DISTRO", "a sourced ROS") if sourced else "the ROS wheels"
        now = "Python {}.{} and {ros}".format(*sys.version_info, ros=ros)
        made_with.seek(0)
        if not (before := made_with.read()):
            print(now, end="", file=made_with, flush=True)
        elif before != now:
            sys.exit(f"error: .venv was made with {before}, not {now}. Use those, or delete it.")
        step(
            "libraries",
            lambda: install_libraries(bool(sourced)),
            *("pyproject.toml", "requirements/*"),
        )
        step(
            "workspace",
            lambda: build_workspace(sourced),
            *(
                "CMakeLists.txt",
                "package.xml",
                "msg/**/*.msg",
                "requirements/*",
                "scripts/set_up.py",
            ),
        )
        step("models", warm_models, "requirements/*", "drivesal_ros/weights/*.safetensors")


if __name__ == "__main__":
    main()
