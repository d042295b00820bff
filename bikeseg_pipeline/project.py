"""The data folder and its `bikeseg.toml`."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError, create_model

from bikeseg_pipeline import catalog
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.settings.network import PRESETS, Network, RunOptions
from bikeseg_pipeline.warehouse.database import Warehouse

NETWORK_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*")


@cache
def network_model() -> type[Network]:
    """A network's settings, with a section for each analysis."""
    sections: dict[str, Any] = {name: (model, model()) for name, model in catalog.analysis_sections().items()}
    return create_model("Network", __base__=Network, __doc__=Network.__doc__, **sections)


def checked_network(values: dict[str, Any], origin: str) -> Network:
    """The settings, or a one-line error that names the first wrong one."""
    try:
        return network_model().model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        setting = ".".join(map(str, fault["loc"]))
        reason = "no such setting" if fault["type"] == "extra_forbidden" else fault["msg"]
        parts = (origin, setting, reason.removeprefix("Value error, "))
        raise BikesegError(": ".join(filter(None, parts))) from None


def run_settings(network: Network) -> dict[str, Any]:
    """The settings that a single run may change, as JSON values by names such as `segments.k`."""
    sections = catalog.analysis_sections()
    values = network.model_dump(mode="json", include={*RunOptions.model_fields, *sections})
    own = {f"{section}.{name}": value for section in sections for name, value in values.pop(section).items()}
    return values | own


def with_overrides(network: Network, overrides: Mapping[str, Any]) -> Network:
    values = dict(network)
    for name, value in overrides.items():
        section, _, setting = name.partition(".")
        if section not in (*RunOptions.model_fields, *catalog.analysis_sections()):
            raise BikesegError(f"{name} is no setting that a single run may change.")
        values[section] = dict(values[section]) | {setting: value} if setting else value
    return checked_network(values, "")


def overrides_in(settings: Mapping[str, Any], network: Network) -> dict[str, Any]:
    """Those of a run's settings that differ from the network's own."""
    own, asked = run_settings(network), run_settings(with_overrides(network, settings))
    return {name: value for name, value in asked.items() if value != own[name]}


def nested(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """With each `section.setting` within its section."""
    values: dict[str, Any] = {}
    for name, value in overrides.items():
        section, _, setting = name.partition(".")
        values[section] = values.get(section, {}) | {setting: value} if setting else value
    return values


@dataclass(frozen=True)
class Project:
    """The data folder: the settings, Dagster's history, and a folder for each network."""

    folder: Path

    @classmethod
    def current(cls) -> "Project":
        return cls(Path(os.environ.get("BIKESEG_DATA") or "data").expanduser().resolve())

    @property
    def settings_file(self) -> Path:
        return self.folder / "bikeseg.toml"

    @property
    def dagster_home(self) -> Path:
        return self.folder / "dagster"

    def existing_warehouse(self, name: str) -> Warehouse:
        if not (warehouse := self.warehouse(name)).path.exists():
            raise BikesegError(f"{name} has no data in {self.folder} yet. Load some: bikeseg run {name} PATH")
        return warehouse

    def names(self) -> list[str]:
        """The networks that have been added."""
        return list(self._declared())

    def network(self, name: str) -> Network:
        declared = self._declared()
        if name not in declared and name not in PRESETS:
            if not NETWORK_NAME.fullmatch(name):
                raise BikesegError(f"{name!r} is no network's name, which comes before any path.")
            known = ", ".join(dict.fromkeys([*declared, *PRESETS]))
            raise BikesegError(f"{name!r} is none of {known}. Add it: bikeseg add {name} --timezone ZONE")
        return self._checked(name, declared.get(name, {}))

    def warehouse(self, name: str, settings: Network | None = None) -> Warehouse:
        return Warehouse(self.folder / name, settings or self.network(name), catalog.all_tables())

    def add(self, name: str, check: Callable[[Network], None] | None = None, **values: Any) -> None:
        """Declare a network or change its settings, keeping the rest of the file as its owner wrote it.

        A section is given as a dict. `check` may refuse the settings before they are written.
        """
        self.amend(name, {key: value for key, value in values.items() if value is not None}, check)

    def amend(self, name: str, given: dict[str, Any], check: Callable[[Network], None] | None = None) -> None:
        """As `add`, but None unsets a setting."""
        import tomlkit
        from filelock import FileLock

        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "settings.lock"):
            declared = self._declared()
            network = self._checked(name, _amended(declared.get(name, {}), given))
            if check:
                check(network)
            if twins := [other for other in declared if other != name and _slug(other) == _slug(name)]:
                raise BikesegError(f"The name {name} is too like that of the network {twins[0]}.")
            if given or name not in declared:
                given = given if name in declared else PRESETS.get(name, {}) | given
                document = tomlkit.parse(self._text())
                networks = document.setdefault("networks", tomlkit.table(is_super_table=True))
                _amended(networks.setdefault(name, tomlkit.table()), given)
                self._write(
                    tomlkit.dumps(document), declared | {name: _amended(declared.get(name, {}), given)}
                )
        (self.folder / name / "inbox").mkdir(parents=True, exist_ok=True)

    def add_layout(self, network: str, name: str, layout: dict[str, Any]) -> None:
        """Write a layout below the rest of the file, which stays as its owner wrote it."""
        import tomlkit
        from filelock import FileLock

        self.add(network)
        with FileLock(self.folder / "settings.lock"):
            document, wanted = tomlkit.parse(self._text()), self._declared()
            wanted[network].setdefault("layouts", {})[name] = layout
            document.get("networks", {})[network].get("layouts", {}).pop(name, None)
            # It is added as text, since tomlkit misplaces a table that is added beside dotted keys.
            section = _layout_section(network, name, layout)
            self._write(f"{tomlkit.dumps(document).rstrip()}\n\n{section}", wanted)

    def _write(self, text: str, wanted: dict[str, Any]) -> None:
        """Only if the text says what is wanted. Beside braces or dotted names of networks, it may not."""
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(text) == {"networks": wanted}:
                draft = self.settings_file.with_suffix(".draft")
                draft.write_text(text, encoding="utf-8")
                if self.settings_file.exists():
                    draft.chmod(self.settings_file.stat().st_mode)
                draft.replace(self.settings_file)
                return
        raise BikesegError(
            f"{self.settings_file} is left as it is. To have it changed, write each network as a section, "
            "[networks.NAME], not in braces or dotted."
        )

    def _checked(self, name: str, values: dict[str, Any]) -> Network:
        if not NETWORK_NAME.fullmatch(name) or name.lower() == "dagster":
            raise BikesegError(f"{name!r} cannot name a network: use letters, digits, - and _, as in oslo-2.")
        return checked_network(PRESETS.get(name, {}) | values, f"bikeseg.toml, [networks.{name}]")

    def _text(self) -> str:
        return self.settings_file.read_text(encoding="utf-8-sig") if self.settings_file.exists() else ""

    def _declared(self) -> dict[str, dict[str, Any]]:
        try:
            document = tomllib.loads(self._text())
        except ValueError as error:
            raise BikesegError(f"{self.settings_file} is not valid TOML: {error}") from None
        networks = document.pop("networks", {})
        if (
            document
            or not isinstance(networks, dict)
            or not all(isinstance(n, dict) for n in networks.values())
        ):
            raise BikesegError(f"{self.settings_file}: every setting belongs under a [networks.NAME] heading")
        return networks


def _layout_section(network: str, name: str, layout: dict[str, Any]) -> str:
    import tomlkit

    settings = {key: value for key, value in layout.items() if key != "columns"}
    settings |= {f"columns.{column}": source for column, source in layout.get("columns", {}).items()}
    lines = [f"[networks.{network}.layouts.{tomlkit.key(name).as_string()}]"]
    for key, value in settings.items():
        written = tomlkit.inline_table() if isinstance(value, dict) else tomlkit.item(value)
        if isinstance(written, dict):
            written.update(value)
        lines.append(f"{key} = {written.as_string()}")
    return "\n".join(lines) + "\n"


def _amended(table: dict[str, Any], given: dict[str, Any], has_sections: bool = True) -> dict[str, Any]:
    """Set the values in place. A section keeps its other settings."""
    for key, value in given.items():
        if value is None:
            table.pop(key, None)
        elif has_sections and isinstance(value, dict) and isinstance(table.get(key), dict):
            _amended(table[key], value, has_sections=False)
        else:
            table[key] = value
    return table


def _slug(name: str) -> str:
    return name.lower().replace("-", "_")
