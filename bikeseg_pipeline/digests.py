"""Short texts by which a later run sees that an input has changed."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

VERSION = version("bikeseg")


def digest_of(*inputs: object) -> str:
    """The inputs must have a `repr` that shows all of them."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


@cache
def package_digest(package: str) -> str:
    """Of all the code, queries and templates in one of bikeseg's own packages."""
    folder = Path(__file__).parent.joinpath(*package.split(".")[1:])
    sources = sorted(file for file in folder.rglob("*.*") if "__pycache__" not in file.parts)
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()[:16]
