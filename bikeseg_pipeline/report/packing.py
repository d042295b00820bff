"""Large arrays in a third of the room that they would take as JSON. The page's `unpack` reads them."""

import base64

import numpy as np

from bikeseg_pipeline.report.section import Row

MOST_DECIMALS = 2


def pack(values: np.ndarray) -> Row:
    """As the narrowest whole numbers that hold the values to two decimals. NaN is stored as 0."""
    is_known = np.isfinite(values)
    known = values[is_known]
    decimals = next((d for d in range(MOST_DECIMALS) if np.allclose(known, known.round(d), 0)), MOST_DECIMALS)
    steps = np.rint(known * 10**decimals)
    offset = int(steps.min(initial=0)) - 1
    width = next(size for size in (1, 2, 4) if steps.max(initial=0) - offset < 256**size)
    stored = np.zeros(values.shape, f"<u{width}")
    stored[is_known] = steps - offset
    packed = base64.b64encode(stored.tobytes()).decode()
    return {"packed": packed, "shape": values.shape, "width": width, "offset": offset, "decimals": decimals}
