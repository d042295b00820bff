"""Which kinds of stations, days and riders does a bike-share network have?

`read_series` and `read_network` turn operators' files into frames, for the estimators in `analysis`.
"""

from typing import TYPE_CHECKING

from bikeseg_pipeline.lazy_imports import lazy_getattr

if TYPE_CHECKING:
    from bikeseg_pipeline.reading import read_network, read_series

__all__ = ["read_network", "read_series"]
__getattr__ = lazy_getattr(__name__, dict.fromkeys(__all__, "reading"))
