"""Tables as plain text."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any


def label_text(label: Any) -> str:
    """Write a label, and a date without its time if that is midnight."""
    text = str(label)
    return text.removesuffix(" 00:00:00") if isinstance(label, datetime) else text


def format_table(table: Mapping[str, Any]) -> list[str]:
    """Lay out columns as lines of text, the heading first."""
    columns = []
    for name, column in table.items():
        cells = [
            name,
            *(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in column),
        ]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) for cell in cells])
    return ["  ".join(row) for row in zip(*columns, strict=True)]
