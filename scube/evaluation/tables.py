"""Tables of figures, and their files."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from scube.export.folder import explained

Table = dict[str, dict[str, float]]  # Figures by row, then by column.


def with_mean(rows: Table) -> Table:
    rows = {name: row for name, row in rows.items() if row}
    means = {
        name: float(np.mean([row[name] for row in rows.values() if name in row])) for name in _columns(rows)
    }
    return rows | {"Mean": means} if rows else {}


def write_tables(tables: Mapping[str, Table], folder: Path, stem: str) -> str:
    """Write the tables as Markdown and as JSON, and return the Markdown."""
    text = "\n".join(markdown(title, rows) for title, rows in tables.items())
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{stem}.md").write_text(text, encoding="utf-8")
        (folder / f"{stem}.json").write_text(json.dumps(tables, indent=2) + "\n")
    return text


def markdown(title: str, rows: Table) -> str:
    columns = _columns(rows)
    lines = [[title, *columns], ["---"] * (1 + len(columns))]
    for name, scores in rows.items():
        figures = {column: f"{value:.{3 if abs(value) < 1 else 2}f}" for column, value in scores.items()}
        lines.append([name, *(figures.get(column, "") for column in columns)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def _columns(rows: Table) -> list[str]:
    return list(
        dict.fromkeys(column for scores in sorted(rows.values(), key=len, reverse=True) for column in scores)
    )
