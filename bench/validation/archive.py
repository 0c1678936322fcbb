"""The file that passes from simulation to analysis: a .zip with one JSON member for each run."""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.process import BenchError

_HEADING = "heading.json"


@dataclass(frozen=True)
class Heading:
    fluid: str
    molecules: int
    length: float
    hardware: str
    versions: dict[str, str]  # by engine


@dataclass(frozen=True)
class Record:
    settings: dict[str, str | float]
    command: str
    choices: list[str]  # from tessera's log
    seconds: float
    series: dict[str, list[float]]  # by term, after settling


def create(path: Path, heading: Heading) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(_HEADING, json.dumps(asdict(heading)))


def add(path: Path, name: str, record: Record) -> None:
    """The file is whole after each run, so an interrupted series can be analysed."""
    with zipfile.ZipFile(path, "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr(f"{name}.json", json.dumps(vars(record)))


def load(path: Path) -> tuple[Heading, dict[str, Record]]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name: json.loads(archive.read(name)) for name in archive.namelist()}
        heading = Heading(**members.pop(_HEADING))
        return heading, {Path(name).stem: Record(**fields) for name, fields in members.items()}
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise BenchError(f"{path} is not what `validate simulate` writes: {error}") from error
