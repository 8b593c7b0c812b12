"""The table of a fit, laid out as statsmodels does, in text and in HTML."""

import html
import math
import textwrap
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from momlib.arrays import FloatArray
from momlib.inputs import Labels
from momlib.minimiser.minimum import Minimum

_TITLE = "Empirical Risk Minimisation Results"
_WIDTH = 78


@dataclass(frozen=True, repr=False)
class Summary:
    """Facts about a fit, two to a line; a heading and a row for each parameter; the warnings."""

    facts: list[tuple[str, str, str, str]]
    rows: list[list[str]]
    notes: list[str]

    def __repr__(self) -> str:
        first = max(12, *(len(row[0]) for row in self.rows))
        heading, *body = (
            row[0].ljust(first) + "".join(f" {cell:>10}" for cell in row[1:]) for row in self.rows
        )
        width = max(_WIDTH, len(heading))
        left, right = width // 2 - 2, width - width // 2 - 2
        facts = [
            f"{a} {b:>{left - len(a) - 1}}    {c} {d:>{right - len(c) - 1}}"
            for a, b, c, d in self.facts
        ]
        notes = [textwrap.fill(note, width) for note in self.notes]
        rule, title = "=" * width, _TITLE.center(width).rstrip()
        return "\n".join([title, rule, *facts, rule, heading, "-" * width, *body, rule, *notes])

    def _repr_html_(self) -> str:
        def table(lines: list[list[str]]) -> str:
            return "".join(f"<tr>{''.join(line)}</tr>\n" for line in lines)

        facts = [list(map(_element, ["th", "td"] * 2, line)) for line in self.facts]
        heading, *body = self.rows
        rows = [[_element("th", cell) for cell in heading]]
        rows += [list(map(_element, ["th"] + ["td"] * 6, row)) for row in body]
        notes = "".join(_element("p", note) for note in self.notes)
        # The classes keep MathJax from reading dollar signs in names as formulas.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">\n'
            f"<table>{_element('caption', _TITLE)}\n{table(facts)}</table>\n"
            f"<table>\n{table(rows)}</table>\n{notes}</div>"
        )


def summarise(
    minimum: Minimum, loss: str, labels: Labels, intervals: FloatArray, alpha: float
) -> Summary:
    n, d = minimum.scores.shape
    facts = [
        ("Loss:", _printable(loss), "No. Observations:", f"{n}"),
        ("Converged:", f"{minimum.converged}", "Empirical risk:", f"{minimum.risk:.5g}"),
        ("Covariance Type:", "sandwich (HC0)", "Optimism:", f"{minimum.optimism:.5g}"),
    ]
    errors = np.sqrt(minimum.covariance.diagonal())
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = minimum.params / errors
    rows = [["", "coef", "std err", "z", "P>|z|", f"[{alpha / 2:g}", f"{1 - alpha / 2:g}]"]]
    for j, name in enumerate([f"θ[{j}]" for j in range(d)] if labels is None else labels):
        coef, error, low, high = map(_number, [minimum.params[j], errors[j], *intervals[j]])
        z = f"{ratios[j]:.3f}" if abs(ratios[j]) < 1e5 else f"{ratios[j]:.2e}"
        rows.append(
            [_printable(name), coef, error, z, f"{2 * ndtr(-abs(ratios[j])):.3f}", low, high]
        )
    return Summary(facts, rows, [f"Warning: {warning}" for warning in minimum.warnings])


def _number(value: float) -> str:
    """Use four decimals where they show the value, so that no small error prints as 0."""
    plain = value == 0 or not math.isfinite(value) or 1e-3 <= abs(value) < 1e4
    return f"{value:.4f}" if plain else f"{value:.3e}"


def _printable(name: object) -> str:
    """Spell out line breaks and terminal codes."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(name))


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>"
