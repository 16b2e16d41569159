"""The static site, made from the Markdown alone."""

from exporter.site.build import build_site

__all__ = ["build_site"]
