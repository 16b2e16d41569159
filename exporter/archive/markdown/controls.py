"""Finds out quickly whether text holds control characters. Nearly all text holds none."""

_CONTROLS = bytes([*range(9), *range(11, 32), 127])


def has_controls(data: bytes) -> bool:
    """Tabs and line feeds don't count."""
    return len(data.translate(None, _CONTROLS)) != len(data)
