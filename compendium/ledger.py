"""The ledger: one page that lists each claim, from the notebooks and the results they recorded."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from compendium import notebooks

NAME = "ledger.md"
INTRODUCTION = """\
# The ledger of claims

`make reproduce` writes this page from the notebooks' results, and `make test` fails if it is stale.
Of {total} claims, {whole} hold as stated{in_part}.

A source is marked **[S]** if it is in the text that we had, **[R]** if we reconstructed it and
could not check it against the paper, **[L]** if it is from other literature, and **[O]** if it is
our own.
"""


@dataclass(frozen=True)
class Claim:
    id: str
    title: str
    statement: str
    source: str


def claims(path: Path) -> list[Claim]:
    """Read the claims that a notebook states."""
    found = []
    for cell in notebooks.read(path).cells:
        heading = notebooks.CLAIM_HEADING.match(cell.source)
        if cell.cell_type == "markdown" and heading:
            parts = re.search(
                r"\*\*Claim\.\*\* (.+?)\s+\*\*Source\.\*\* (.+?)(\n\n|$)", cell.source, re.S
            )
            if not parts:
                raise SystemExit(
                    f"{heading[1]} needs **Claim.** and **Source.** under its heading."
                )
            found.append(Claim(heading[1], heading[2], parts[1], parts[2]))
    return found


def render(folder: Path) -> str:
    """Return the ledger of the notebooks that have been executed into a folder."""
    sections, in_part, total = [], [], 0
    for path in sorted(folder.glob("*.ipynb")):
        stated = [c for c in claims(path) if (folder / "claims" / f"{c.id}.json").exists()]
        if stated:
            title = notebooks.read(path).cells[0].source.splitlines()[0].removeprefix("# ")
            sections.append(f"## {title}\n\nFrom [`{path.name}`]({path.name}).")
        for claim in stated:
            result = json.loads((folder / "claims" / f"{claim.id}.json").read_text("utf-8"))
            sections.append(_entry(claim, result, folder))
            in_part += [claim.id] * bool(result["caveat"])
            total += 1
    introduction = INTRODUCTION.format(
        total=total,
        whole=total - len(in_part),
        in_part=f", and these hold in part: {', '.join(in_part)}" if in_part else "",
    )
    return "\n".join([introduction, "\n\n".join(sections), ""])


def _entry(claim: Claim, result: dict[str, str], folder: Path) -> str:
    figures = sorted(folder.glob(f"figures/{claim.id}_*.png"))
    facts = {
        "Source": " ".join(claim.source.split()),
        "Predicted": _as_text(result["predicted"]),
        "Measured": _as_text(result["measured"]),
        "Holds in part": _as_text(result["caveat"]),
        "Figure": ", ".join(f"[{figure.stem}](figures/{figure.name})" for figure in figures),
    }
    lines = [f"- **{key}.** {text}" for key, text in facts.items() if text]
    return "\n".join([f"### {claim.id}. {claim.title}", "", claim.statement, "", *lines])


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<$])", r"\\\1", " ".join(text.split()))
