"""Find, read and execute the notebooks."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbformat import NotebookNode

from compendium.settings import ROOT, environment

FOLDER = ROOT / "notebooks"
CLAIM_ID = r"[A-Z]\d+"
CLAIM_HEADING = re.compile(rf"## ({CLAIM_ID})\. (.+)")
# Every stored cell has this execution count, so that a new cell renumbers no other. Jupyter counts
# from 1, so it also shows that the notebook was run whole. With no count, nbval compares nothing.
STORED_COUNT = 0
_SAVE = re.compile(r'run\.save\(\s*[^"]+?,\s*"([^"]+)"')


def find(prefixes: list[str] | None = None) -> list[Path]:
    """Return the notebooks whose names start with any of the prefixes, or all of them."""
    found = set()
    for prefix in prefixes or [""]:
        matches = list(FOLDER.glob(f"{Path(prefix).stem}*.ipynb"))
        if not matches:
            raise SystemExit(f"No notebook in {FOLDER.name}/ starts with {prefix!r}.")
        found.update(matches)
    return sorted(found)


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def sections(notebook: NotebookNode) -> Iterator[tuple[str | None, NotebookNode]]:
    """Pair each cell with its claim's id: None before the first claim, "" after a claim's end."""
    claim = None
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            heading = CLAIM_HEADING.match(cell.source)
            claim = heading[1] if heading else claim and ""
        yield claim, cell


def saved_figures(cell: NotebookNode) -> list[str]:
    """Return the names under which a code cell saves figures."""
    return _SAVE.findall(cell.source)


def execute(notebook: NotebookNode, settings: dict[str, str]) -> None:
    """Run a notebook in place, and leave nothing in it that differs between runs."""
    # With no folder of kernels to search, "python3" is this interpreter and never the user's.
    # Kernels that start together may race for one TCP port, so each has sockets in its own folder.
    specs = KernelSpecManager(kernel_dirs=[])
    manager = AsyncKernelManager(kernel_spec_manager=specs, transport="ipc")
    client = NotebookClient(
        notebook,
        km=manager,
        timeout=None,
        record_timing=False,
        coalesce_streams=True,
        extra_arguments=["--log-level=ERROR"],
    )
    (ROOT / "build").mkdir(exist_ok=True)  # IPython keeps its folder there
    with tempfile.TemporaryDirectory() as sockets:
        manager.ip = f"{sockets}/kernel"
        client.execute(cwd=str(FOLDER), env=environment(**settings), cleanup_kc=True)
    notebook.metadata = nbformat.from_dict(
        {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        }
    )
    for cell in notebook.cells:
        for counted in [cell, *cell.get("outputs", [])]:
            if "execution_count" in counted:
                counted.execution_count = STORED_COUNT
        cell.metadata = NotebookNode({k: v for k, v in cell.metadata.items() if k == "tags"})
