"""Keeps prepared folders until their recipe changes."""

from collections.abc import Callable
from pathlib import Path


def cached(folder: Path, recipe: object, make: Callable[[], None]) -> Path:
    """Calls `make` unless it has filled `folder` from the same recipe, and to the end."""
    stamp = folder / "recipe.txt"
    if not stamp.exists() or stamp.read_text() != repr(recipe):
        folder.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        make()
        stamp.write_text(repr(recipe))
    return folder
