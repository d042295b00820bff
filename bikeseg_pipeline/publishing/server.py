"""Serves each network's `published/` as /NETWORK/, since a page in Dagster may not link to a file on disk.

`bikeseg up` and Docker Compose run it with `python -m`.
"""

import argparse
import os
import sys
import threading
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from bikeseg_pipeline.publishing.files import FOLDER, INDEX

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")


class PublishedFiles(SimpleHTTPRequestHandler):
    """Its `directory` is the data folder."""

    def send_head(self) -> Any:
        # Or else any web site could read the files, by pointing its own name at 127.0.0.1.
        if urlsplit(f"//{self.headers.get('Host', '')}").hostname not in LOOPBACK_NAMES:
            return self.send_error(HTTPStatus.FORBIDDEN, "Open it as 127.0.0.1 or localhost")
        if not self.translate_path(self.path):
            return self.send_error(HTTPStatus.NOT_FOUND, "No such file is published")
        return super().send_head()

    def translate_path(self, path: str) -> str:
        """The published file, or nothing. A link that leads out of `published/` is not followed."""
        address = unquote(urlsplit(path).path)
        network, *within = (address + INDEX * address.endswith("/")).removeprefix("/").split("/")
        if not any(part.startswith(".") or {*part} & {*"\\:\0"} for part in (network, *within)):
            published = Path(self.directory, network, FOLDER).resolve()
            with suppress(OSError):
                if (file := published.joinpath(*within).resolve()).is_relative_to(
                    published
                ) and file.is_file():
                    return str(file)
        return ""

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # Each run replaces the files.
        super().end_headers()

    def log_message(self, *_: Any) -> None:
        pass


def file_server(data_folder: Path, host: str, port: int) -> ThreadingHTTPServer:
    return ThreadingHTTPServer((host, port), partial(PublishedFiles, directory=os.fspath(data_folder)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("host")
    parser.add_argument("port", type=int)
    parser.add_argument("--until-stdin-closes", action="store_true")
    arguments = parser.parse_args()
    server = file_server(arguments.data_folder, arguments.host, arguments.port)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with suppress(KeyboardInterrupt):
        sys.stdin.read() if arguments.until_stdin_closes else threading.Event().wait()


if __name__ == "__main__":
    main()
