"""Settings of the forecasts."""

from pydantic import Field

from bikeseg_pipeline.settings.base import Options


class ForecastOptions(Options):
    """When the forecast model is fitted again."""

    refit_after_days: int = Field(default=7, ge=1, le=56)
    """How many days of new data make the model stale. While `bikeseg up` runs, it is fitted each night."""


OPTIONS = ForecastOptions
