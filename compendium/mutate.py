"""Apply wrong implementations one at a time, and show that the claims' assertions catch them."""

import sys
import tempfile

import nbformat
from joblib import Parallel, delayed

from compendium import notebooks
from compendium.mutants import MUTANTS


def outcome(mutant: str, claim: str) -> str:
    """Run a notebook's opening and one claim's section under a mutant, and name what it raised."""
    for path in notebooks.find():
        notebook = notebooks.read(path)
        sections = list(notebooks.sections(notebook))
        if any(section == claim for section, _ in sections):
            break
    else:
        raise SystemExit(f"No notebook states {claim}.")
    patch = f"from compendium.mutants import MUTANTS\nMUTANTS[{mutant!r}].apply()"
    kept = [cell for section, cell in sections if section in (None, claim)]
    notebook.cells = [nbformat.v4.new_code_cell(patch), *kept]
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "MOMLIB_OUTPUT": folder,
            "PYTHONPATH": f"{notebooks.ROOT}:{notebooks.ROOT / 'src'}",
            "LOKY_MAX_CPU_COUNT": "1",  # a worker process would import the library unpatched
        }
        notebooks.execute(notebook, settings, allow_errors=True)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return next((output.ename for output in outputs if "ename" in output), "nothing")


def main() -> None:
    trials = [(name, claim) for name in sys.argv[1:] or MUTANTS for claim in MUTANTS[name].claims]
    outcomes = Parallel(n_jobs=-1, backend="threading", return_as="generator_unordered")(
        delayed(lambda *trial: (*trial, outcome(*trial)))(*trial) for trial in trials
    )
    survivors = 0
    for name, claim, raised in outcomes:
        caught = raised == "AssertionError"
        verdict = "its assertion breaks" if caught else f"NOT CAUGHT: it raised {raised}"
        print(f"{name:<28} {claim}: {verdict}", flush=True)
        survivors += not caught
    if survivors:
        raise SystemExit(f"{survivors} of {len(trials)} checks did not fail as they should.")


if __name__ == "__main__":
    main()
