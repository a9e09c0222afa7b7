"""A table of indices, and which direction is better for each."""

from typing import Any

#: Which direction is better for each index, in the order of a report.
BETTER = {
    "partition_coefficient": "higher",
    "modified_partition_coefficient": "higher",
    "fuzziness_performance_index": "lower",
    "partition_entropy": "lower",
    "modified_partition_entropy": "lower",
    "normalized_classification_entropy": "lower",
    "xie_beni": "lower",
    "fukuyama_sugeno": "lower",
    "kwon": "lower",
    "separation": "higher",
    "fuzzy_silhouette": "higher",
    "silhouette": "higher",
    "dunn": "higher",
    "davies_bouldin": "lower",
    "adjusted_rand": "higher",
    "normalized_mutual_info": "higher",
    "fuzzy_rand": "higher",
}


class Report(dict[str, float]):
    """A dictionary of indices, under the names of their functions.

    Attributes
    ----------
    sampled : tuple of str
        The indices that were computed on a sample of the rows.
    note : str
        The same in words, or empty.
    """

    sampled: tuple[str, ...] = ()
    note: str = ""

    def summary(self) -> str:
        """List the indices, and which direction is better."""
        lines = [f"{name:34}{x:12.6g}  {BETTER[name]} is better" for name, x in self.items()]
        return "\n".join([*lines, self.note]).rstrip()

    def to_frame(self) -> Any:
        """Return the same as a pandas data frame."""
        import pandas as pd

        rows = [(x, BETTER[name], name in self.sampled) for name, x in self.items()]
        return pd.DataFrame(rows, list(self), ["value", "better", "sampled"])

    def __repr__(self) -> str:
        return self.summary()
