"""The section `segments` of the settings is the options of its numerics."""

from bikeseg_pipeline.analysis.demand.options import DemandOptions

OPTIONS = DemandOptions
