"""The settings that `--set` gives a run."""

import tomllib
from difflib import get_close_matches
from typing import Any

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.project import run_settings
from bikeseg_pipeline.settings.network import Network


def parse_assignments(assignments: list[str], network: Network) -> dict[str, Any]:
    """By names such as `segments.k`. The settings' own model then converts and checks the values."""
    known, settings = run_settings(network), {}
    for assignment in assignments:
        name, sign, text = map(str.strip, assignment.partition("="))
        if not sign:
            raise BikesegError(f"--set {assignment} has no value. Write it as segments.k=5.")
        if name not in known:
            similar = [own for own in known if own.endswith(f".{name}")] or get_close_matches(name, known, 1)
            advice = f" Did you mean {' or '.join(similar)}?" if similar else ""
            raise BikesegError(f"{name} is no setting that a single run may change.{advice}")
        settings[name] = _value(name, text)
    return settings


def _value(name: str, text: str) -> Any:
    """Lists, tables and quoted text are as in bikeseg.toml. Nothing unsets the setting."""
    if not text.startswith(("[", "{", '"', "'")):
        return text or None
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        raise BikesegError(f'{name}: {text} is not TOML. Write a list as ["a", "b"].') from None
