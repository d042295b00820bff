"""The section `days` of the settings is the options of its numerics."""

from bikeseg_pipeline.analysis.days.options import DayOptions

OPTIONS = DayOptions
