"""How an answer declares its part of the report."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bikeseg_pipeline.warehouse.session import Session

Row = dict[str, Any]


@dataclass(frozen=True)
class Content:
    data: Row = field(default_factory=dict)
    """For both the templates and the scripts, which find it in `DATA`."""
    for_templates: Row = field(default_factory=dict)
    """What no script needs, and so is not written into the file a second time."""
    headline: str | None = None
    """The manager's headline, unless an earlier section gives one."""


@dataclass(frozen=True)
class Section:
    """Its folder `page/` holds templates, scripts and styles.

    A template's name says where it goes, and in which turn: `analyst-2.html` is the second part of the
    analyst's view. The other places are `manager`, `crew` and `researcher`; `lead`, under the headline;
    `changes`, for items of "What changed"; `panel`, about one station or segment; and `bar`, at the top.
    A script adds to `DRAWINGS` or `PANEL_PARTS`, which common.js describes.
    """

    content: Callable[[Session, Row], Content]
    """Is also given the data of the sections before it."""
