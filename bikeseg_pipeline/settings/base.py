"""What all groups of settings share."""

import os
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """A group of settings. A field's docstring describes it in Dagster's launchpad and in the manual."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True
    )


def is_offline() -> bool:
    return os.environ.get("BIKESEG_OFFLINE", "").lower() not in ("", "0", "false", "no")


def known_timezone(name: str | None) -> str | None:
    try:
        return name and ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; use a name such as Europe/Oslo") from None


def known_encoding(name: str | None) -> str | None:
    try:
        "".encode(name or "ascii")
        return name
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding; use a name such as cp1250") from None
