"""The hybrid: neighbourhoods seen in context, typed word pairs and WordNet's senses, in a few weighted signals."""

from mmsense.methods.hybrid.model import Hybrid

__all__ = ["Hybrid"]
