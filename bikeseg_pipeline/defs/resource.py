"""The resource of a network's jobs and assets: the run's settings, and its turn on the network."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import dagster as dg
from pydantic import BaseModel, Field, create_model

from bikeseg_pipeline import catalog, pipeline
from bikeseg_pipeline.defs.history import sign_of_life
from bikeseg_pipeline.project import Project, overrides_in, with_overrides
from bikeseg_pipeline.publishing.saved import checked_name
from bikeseg_pipeline.settings.network import Network, RunOptions
from bikeseg_pipeline.warehouse.step import Run

UNSET = "unset"  # The launchpad of an asset hides a setting whose default is None.


@dataclass(frozen=True)
class Request:
    """What a run is asked to do."""

    run: Run
    overrides: dict[str, Any]
    is_resuming: bool
    name: str | None
    """The name to save the analysis under."""
    adopted: dict[str, Any]
    """The settings that are to become the network's own. The run has them already, and not as overrides."""


class RunConfig(dg.ConfigurableResource):
    paths: list[str] = Field(default=[], description="Files or folders to load besides the inbox.")
    settle_seconds: float = Field(
        default=0.0, description="Inbox files that changed more recently than this are left for a later run."
    )
    name: str | None = Field(
        default=None,
        description="Save the results in published/analyses/ under this name. Unset, only a run "
        "with a period or settings of its own is saved, under a name made from them.",
    )
    make_default: bool = Field(
        default=False,
        description="If the update job succeeds, write this period and these settings into bikeseg.toml.",
    )
    resume: bool = Field(
        default=False, description="Finish the latest run's analysis, with its period and settings."
    )
    nightly: bool = Field(default=False, description="Fit the forecast model again, if there is newer data.")


def run_resource(project: Project, name: str) -> RunConfig:
    class NetworkRun(RunConfig):
        @contextmanager
        def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Request]:
            paths = tuple(map(Path, self.paths))
            run = Run(project.warehouse(name), {}, paths, self.settle_seconds, self.nightly)
            overrides = overrides_in(_flat(self.model_dump(include={*_settings()})), run.settings)
            save_as = checked_name(self.name) if self.name else None
            adopted, overrides = (overrides, {}) if self.make_default else ({}, overrides)
            run = replace(run, warehouse=project.warehouse(name, with_overrides(run.settings, adopted)))
            run_id = context.run.run_id if context.run else name
            with sign_of_life(run.folder, run_id), pipeline.taking_turns(run):
                overrides = pipeline.latest_overrides(run) if self.resume else overrides
                yield Request(run, overrides, self.resume, save_as, adopted)

    fields = _config_fields(project.network(name), _settings())
    return create_model("Run", __base__=NetworkRun, __doc__=f"The settings of a run on {name}.", **fields)()


def default_config(network: Network) -> dict[str, Any]:
    """Every setting of a run with its value, so that the launchpad shows the unset ones too."""
    return {"name": None, "make_default": False} | network.model_dump(mode="json", include={*_settings()})


def _settings() -> list[str]:
    return [*RunOptions.model_fields, *catalog.analysis_sections()]


def _flat(config: dict[str, Any]) -> dict[str, Any]:
    sections = {name: config.pop(name) for name in catalog.analysis_sections()}
    config |= {f"{section}.{name}": v for section, own in sections.items() for name, v in own.items()}
    return {name: None if value == UNSET else value for name, value in config.items()}


def _config_fields(values: BaseModel, names: list[str]) -> dict[str, Any]:
    """The launchpad's form for some settings, with the network's own values as its defaults."""
    fields: dict[str, Any] = {}
    for name, default in values.model_dump(mode="json", include={*names}).items():
        if isinstance(section := getattr(values, name), BaseModel):
            own = _config_fields(section, list(type(section).model_fields))
            form = create_model(type(section).__name__, __base__=dg.Config, **own)
            fields[name] = (form, Field(form(), description=inspect.getdoc(section)))
        else:
            field = type(values).model_fields[name]
            description = _described(field.description or "", field.annotation)
            shown = UNSET if default is None else default
            fields[name] = (_config_type(field.annotation), Field(shown, description=description))
    return fields


def _described(description: str, annotation: Any) -> str:
    choices = f" One of: {', '.join(get_args(annotation))}." if get_origin(annotation) is Literal else ""
    return " ".join(description.split()) + choices


def _config_type(annotation: Any) -> Any:
    """Dagster checks only the plain type. The settings' own model then names what is wrong with a value."""
    arguments = get_args(annotation)
    if type(None) in arguments:
        return Any
    if get_origin(annotation) is list:
        return list[_config_type(arguments[0])]  # type: ignore[misc]
    if get_origin(annotation) is dict:
        return dict[str, _config_type(arguments[1])]  # type: ignore[misc]
    return annotation if annotation in (bool, int, float) else str
