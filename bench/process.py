"""Runs other programs."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


class BenchError(Exception):
    """A failure whose text is meant for the user."""


@dataclass(frozen=True)
class Finished:
    output: str  # stdout and stderr
    peak_memory_mb: float


def find_program(name: str, option: str) -> str:
    """An absolute path, since programs run in folders of their own."""
    path = shutil.which(name)
    if not path:
        raise BenchError(f"there is no program {name}: say where it is with {option}")
    return str(Path(path).absolute())


def run(command: Sequence[str], folder: Path, answers: str = "") -> Finished:
    # Thread counts are given as flags, and GROMACS refuses a variable that contradicts them.
    env = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    with tempfile.TemporaryFile("w+") as stdin, tempfile.TemporaryFile() as stdout:
        stdin.write(answers)
        stdin.seek(0)
        child = subprocess.Popen(
            command, cwd=folder, env=env, stdin=stdin, stdout=stdout, stderr=stdout
        )
        _, status, usage = os.wait4(child.pid, 0)  # Popen.wait() does not tell the memory used.
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        output = stdout.read().decode(errors="replace")
    if child.returncode:
        ending = "\n".join(output.strip().splitlines()[-15:])
        raise BenchError(
            f"in {folder}, `{shlex.join(command)}` ended with status {child.returncode}:\n{ending}"
        )
    return Finished(output, usage.ru_maxrss * 1024 / 1e6)


def run_tool(gmx: str, folder: Path, arguments: str, answers: str = "") -> None:
    """Runs one of GROMACS's tools. No argument may hold a space."""
    run([gmx, "-quiet", "-nobackup", *arguments.split()], folder, answers)
