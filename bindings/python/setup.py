"""Builds libgrapnel with CMake, without the program, and puts it in the package.

GRAPNEL_LIBRARY may name a libgrapnel.so to take instead.
"""
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py
from wheel.bdist_wheel import bdist_wheel

LIBRARY = Path(__file__).resolve().parent / "library"


class BuildWithLibrary(build_py):
    def run(self):
        super().run()
        if os.environ.get("GRAPNEL_LIBRARY"):
            shutil.copy(os.environ["GRAPNEL_LIBRARY"], Path(self.build_lib, "grapnel"))
            return
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(min(8, os.cpu_count() or 1))
        with tempfile.TemporaryDirectory() as build:
            subprocess.run(["cmake", "-S", LIBRARY, "-B", build, "-DGRAPNEL_PROGRAM=OFF"], check=True)
            subprocess.run(["cmake", "--build", build, "--parallel", jobs], check=True)
            shutil.copy(Path(build, "src/libgrapnel.so"), Path(self.build_lib, "grapnel"))


class WithBinary(Distribution):
    def has_ext_modules(self):
        return True


class WheelForAnyPython(bdist_wheel):
    """The library is called through ctypes, so it is tied to the platform alone."""

    def get_tag(self):
        return "py3", "none", super().get_tag()[2]


setup(version=re.search(r"project\(grapnel VERSION (\S+)", (LIBRARY / "CMakeLists.txt").read_text())[1],
      distclass=WithBinary, cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": WheelForAnyPython})
