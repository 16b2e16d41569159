"""The private implementation of convexport. Programs import `convexport` instead."""

__version__ = "0.2.0"
