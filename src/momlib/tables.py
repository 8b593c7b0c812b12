"""How results reach the user: with their labels, and as a table for a terminal or Jupyter."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd

from momlib.latex import escape


def labelled(values: Any, index: Any, columns: Any = None) -> Any:
    """Copy a vector into a Series, or a matrix or a dict of columns into a DataFrame."""
    if isinstance(index, list):
        index = pd.Index(index, tupleize_cols=False)  # a name that is a tuple stays one name
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return pd.Series(values, index, values.dtype, copy=True)
    return pd.DataFrame(values, index, columns, copy=True)


@dataclass(frozen=True, repr=False)
class Table:
    """A DataFrame of text, between lines of facts and notes. A user's names stay plain text."""

    title: str
    facts: Sequence[str]
    cells: Any
    notes: Sequence[str]

    def __repr__(self) -> str:
        body = self._printable_cells().to_string(col_space=9).splitlines()
        rule, head = "=" * len(body[0]), map(_printable, [self.title, *self.facts])
        notes = (textwrap.fill(_printable(note), 78) for note in self.notes)
        return "\n".join([*head, rule, *map(str.rstrip, body), rule, *notes])

    def _repr_html_(self) -> str:
        title, facts, notes = (
            "<br/>".join(html.escape(_printable(line)) for line in lines)
            for lines in ([self.title], self.facts, self.notes)
        )
        # The classes keep MathJax from reading dollar signs in names as formulas.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{title}</strong><br/>{facts}'
            f"</p>\n{self._printable_cells().to_html(border=0)}\n<p>{notes}</p></div>"
        )

    def to_latex(self) -> str:
        """Return the cells as a LaTeX tabular, which needs the package booktabs."""
        cells = self._printable_cells().map(escape).rename(index=escape, columns=escape)
        return cells.to_latex(column_format="l" + "r" * cells.shape[1])

    def _printable_cells(self) -> Any:
        return self.cells.map(_printable).set_axis(list(map(_printable, self.cells.index)))


class Summarised:
    """A result that prints as its summary."""

    def summary(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def as_cells(frame: Any, alpha: float) -> Any:
    """Write a `to_frame` as text, with the ends of its intervals named by their levels."""
    ends = {"lower": f"[{alpha / 2:g}", "upper": f"{1 - alpha / 2:g}]"}
    return frame.map(number).rename(columns=ends)


def number(value: float) -> str:
    """Use four decimals where they show the value, so that no small error prints as 0."""
    return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e4 else f"{value:.3e}"


def _printable(value: object) -> str:
    """Spell out line breaks and terminal codes."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))
