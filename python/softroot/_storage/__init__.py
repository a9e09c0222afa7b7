"""Saving and loading fitted models, without pickle."""

from softroot._storage.models import load, save

__all__ = ["load", "save"]
