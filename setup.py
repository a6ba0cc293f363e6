"""For pip. The metadata is in pyproject.toml, and colcon builds with CMakeLists.txt."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithShare(build_py):
    """A wheel has no ROS share folder, so messages and configuration go inside the package."""

    def run(self) -> None:
        super().run()
        for folder in ("msg", "config"):
            self.copy_tree(folder, str(Path(self.build_lib, "drivesal_ros", "_share", folder)))


setup(cmdclass={"build_py": BuildWithShare})
