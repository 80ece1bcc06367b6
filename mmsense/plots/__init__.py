"""Figures that several notebooks draw."""

from mmsense.plots.results import intervals

__all__ = ["intervals"]
