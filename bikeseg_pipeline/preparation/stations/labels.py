"""The one way in which reports, summaries and sheets name a station."""

import re
from collections import Counter
from collections.abc import Mapping

# A longer id, such as a UUID, is a key for machines, which nobody in the street would know.
LONGEST_SPOKEN_ID, SHORTENED_ID = 10, 8


def station_labels(names: Mapping[str, str | None]) -> dict[str, str]:
    """By id, a label that no other station has.

    >>> station_labels({"407": "Saldanha", "408": "Saldanha", "3725": None, "9": "9 - Rossio"})
    {'407': 'Saldanha (407)', '408': 'Saldanha (408)', '3725': 'Station 3725', '9': '9 - Rossio'}
    """
    labels = {station_id: _usual_label(station_id, name) for station_id, name in names.items()}
    for length in (SHORTENED_ID, None):
        uses = Counter(label.casefold() for label in labels.values())
        for station_id in [each for each, label in labels.items() if uses[label.casefold()] > 1]:
            labels[station_id] = f"{_name(station_id, names[station_id])} ({station_id[:length]})"
    return labels


def _usual_label(station_id: str, name: str | None) -> str:
    name = _name(station_id, name)
    before, found, after = name.partition(station_id)
    is_in_name = found and re.fullmatch(r"Station |\W?", before) and re.match(r"$|\s*[-:.)\]]", after)
    return f"{name} ({station_id})" if _is_spoken(station_id) and not is_in_name else name


def _name(station_id: str, name: str | None) -> str:
    name = (name or "").strip() or station_id
    if name == station_id:
        return f"Station {name if _is_spoken(name) else name[:SHORTENED_ID]}"
    return name if any(map(str.isalpha, name)) else f"Station {name}"


def _is_spoken(station_id: str) -> bool:
    """A reused id has `@` and a day added."""
    return len(station_id.partition("@")[0]) <= LONGEST_SPOKEN_ID
