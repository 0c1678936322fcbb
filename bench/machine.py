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


def _ask_first_gpu(fields: str) -> str:
    query = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits"]
    return subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()[0]


def gpu_memory_mb() -> float:
    """In use by all processes, since a container hides which of them is ours."""
    return float(_ask_first_gpu("memory.used")) * 2**20 / 1e6


def _first_gpu() -> tuple[str, str] | tuple[None, None]:
    try:
        answer = _ask_first_gpu("name,driver_version")
    except (FileNotFoundError, subprocess.CalledProcessError):
        return None, None
    name, _, driver = answer.rpartition(", ")
    return name, driver


def describe(*, use_gpu: bool) -> Machine:
    gpu, driver = _first_gpu() if use_gpu else (None, None)
    return Machine(_cpu_name(), len(os.sched_getaffinity(0)), gpu, driver)
