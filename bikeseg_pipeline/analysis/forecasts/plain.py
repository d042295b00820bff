"""Models as values that JSON can hold. A model is a dataclass of float32 arrays, lists, numbers or models."""

from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_origin

import numpy as np


def to_plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, list):
        return [to_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def from_plain(kind: Any, plain: Any) -> Any:
    """The value of that type which `to_plain` was given."""
    if plain is None:
        return None
    if is_dataclass(kind) and isinstance(kind, type):
        return kind(*(from_plain(field.type, plain[field.name]) for field in fields(kind)))
    if get_origin(kind) is list:
        return [from_plain(get_args(kind)[0], item) for item in plain]
    return np.array(plain, np.float32) if kind is np.ndarray else kind(plain)
