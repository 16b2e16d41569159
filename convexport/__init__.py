"""Archive the history of AI coding agents. The names in `__all__` are the public Python interface."""

from exporter import __version__

__all__ = ["__version__"]
