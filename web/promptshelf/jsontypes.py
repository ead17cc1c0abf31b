"""JSON as it comes from the wire."""

import math
from typing import Any

Json = dict[str, Any]


def finite(value: Any) -> Any:
    """The value with null for NaN and infinity, which the SDK reads but JSON cannot hold."""
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
