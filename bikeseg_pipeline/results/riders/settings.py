"""The section `riders` of the settings is the options of its numerics."""

from bikeseg_pipeline.analysis.riders.options import RiderOptions

OPTIONS = RiderOptions
