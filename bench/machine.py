"""Describes the hardware."""

import os
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Machine:
    cpu: str
    threads: int
    gpu: str | None  # None in a race on the CPU
    driver: str | None


def _cpu_name() -> str:
    named = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return named[1] if named else platform.machine()


def _first_gpu() -> tuple[str, str] | tuple[None, None]:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, check=True).stdout
    except (FileNotFoundError, subprocess.CalledProcessError):
        return None, None
    name, _, driver = answer.splitlines()[0].rpartition(", ")
    return name, driver


def describe(*, use_gpu: bool) -> Machine:
    gpu, driver = _first_gpu() if use_gpu else (None, None)
    return Machine(_cpu_name(), len(os.sched_getaffinity(0)), gpu, driver)
