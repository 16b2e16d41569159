"""Finds out quickly whether text holds control characters. Nearly all text holds none."""

_CONTROLS = bytes([*range(9), *range(11, 32), 127])
_LONG = 2000  # from here on, one search for each of them beats one pass for all


def has_controls(data: bytes) -> bool:
    """Tabs and line feeds don't count."""
    if len(data) < _LONG:
        return len(data.translate(None, _CONTROLS)) != len(data)
    return any(map(data.__contains__, _CONTROLS))
