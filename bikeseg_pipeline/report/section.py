"""How an answer declares its part of the report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from bikeseg_pipeline.warehouse.session import Session

Row = dict[str, Any]


@dataclass(frozen=True)
class Content:
    data: Row
    """For both the templates and the scripts, which find it in `DATA`."""
    links: Mapping[str, str] = field(default_factory=dict)
    """Its entries in the navigation, by element id. Without any, its `section.html` is left out."""
    headline: str | None = None
    """The page's title, unless an earlier section gives one."""


@dataclass(frozen=True)
class Section:
    """Its folder `page/` may hold `section.html`, `trust.html` for the last section, scripts and styles.

    A script adds `[element id, function]` to `DRAWINGS`, to be called if the page has that element.
    """

    content: Callable[[Session, Row], Content]
    """Is also given the data of the sections before it."""
