"""Words for the input that the core suspects of being a mistake."""

from typing import Any

from softroot import _core


class SuspiciousInputWarning(UserWarning):
    """The fit is right for the numbers, but they are probably not what was meant."""


_NO_DATA = "If it marks missing data, replace it by NaN"
_MESSAGES = {
    "outliers": (
        "A cluster is spent on a few gross outliers: row {row} holds {value:g} in column {column}. "
        f"{_NO_DATA}. Otherwise drop such rows{{or_noise}}."
    ),
    "repeated_value": (
        "A cluster is spent on the value {value:g}, which column {column} repeats from row {row} "
        f"on, far from its other values. {_NO_DATA}{{or_noise}}."
    ),
    "stray_rows": (
        "Row {row} holds {value:g} in column {column}, far from its other values. So few rows "
        f"cannot have a covariance, and the clusters were fitted without them. {_NO_DATA}."
    ),
    "row_numbers": (
        "Column {column} looks like row numbers or identifiers, and is clustered as a measurement. "
        "Drop it, or make it the index."
    ),
    "dominant_column": (
        "Column {column} alone decides the clusters: its spread is about {value:.0f} times that of "
        "all the others together. If the units differ, {standardize}."
    ),
    "isolating_gamma": (
        "gamma={value:g} isolates the points: the kernel is near 0 even between neighbours. "
        "Lower it, or leave out both gamma and kernel."
    ),
}


def describe_suspicion(suspicion: "_core.Suspicion", names: Any, estimator: Any) -> str:
    """Give the place and the cure, or nothing if there is no suspicion."""
    # An image has no rows to name, and its background is often one far value.
    if suspicion["mistake"] == "none" or hasattr(estimator, "channel_axis"):
        return ""
    column = suspicion["column"]
    takes_metric = estimator._kind == "centers" and hasattr(estimator, "metric")
    return _MESSAGES[suspicion["mistake"]].format(
        row=suspicion["row"],
        value=suspicion["value"],
        column=column if names is None else repr(list(names.tolist())[column]),
        or_noise=", or pass noise='auto'" if getattr(estimator, "noise", 0) is None else "",
        standardize="pass metric='seuclidean'" if takes_metric else "standardise the columns",
    )
