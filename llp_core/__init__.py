"""Learning per-cell labels from the class proportions of groups of cells."""

from llp_core.models.registry import make_model

__all__ = ["make_model"]
