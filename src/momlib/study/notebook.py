"""What every notebook of the compendium needs: its seed, its size, and a place for its results."""

import json
import os
import sys
import zlib
from importlib.metadata import version
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
lazy from distributed import Client  # an optional extra

from momlib.study.figure_data import figure_data
from momlib.study.plots import STYLE

_PACKAGES = ["momlib", "numpy", "scipy", "scikit-learn", "pandas", "matplotlib"]


class Notebook:
    """One run of a notebook. It sets the figure style, and records the seed and the versions.

    `make reproduce` passes its settings through the environment: `MOMLIB_SEED`, `MOMLIB_SCALE`,
    `MOMLIB_SCHEDULER` and the folder `MOMLIB_OUTPUT`. Without them, results go to the current
    folder. Each notebook of the book starts with `run = study.Notebook("its_name")`.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.seed = int(os.environ.get("MOMLIB_SEED", "0"))
        self.scale = float(os.environ.get("MOMLIB_SCALE", "1"))
        self.folder = Path(os.environ.get("MOMLIB_OUTPUT", "."))
        if scheduler := os.environ.get("MOMLIB_SCHEDULER"):
            self._client = Client(scheduler)
            joblib.parallel_config(backend="dask")
        plt.style.use(["default", STYLE])
        versions = {"python": "{}.{}".format(*sys.version_info)}
        versions |= {package: version(package) for package in _PACKAGES}
        self._write(f"provenance/{name}", {"seed": self.seed, "scale": self.scale, **versions})

    def rng(self, experiment: str) -> np.random.Generator:
        """Return a generator of the experiment's own, so that sections run in any order."""
        return np.random.default_rng([self.seed, zlib.crc32(experiment.encode())])

    def reps(self, usual: int) -> int:
        """Return the number of repetitions, at this run's scale."""
        return round(usual * self.scale)

    def save(self, figure: Figure, name: str, *, caption: str = "", alt: str = "") -> None:
        """Write a figure as PDF and PNG, and the numbers that it shows as CSV.

        The book prints the `caption` under it, and gives `alt` to a reader who cannot see it.
        """
        self._write(f"captions/{name}", {"caption": caption, "alt": alt})
        made_by = f"momlib, notebooks/{self.name}.ipynb"
        pdf_metadata = {"Creator": made_by, "CreationDate": None}
        figure.savefig(self._path(f"figures/{name}.pdf"), metadata=pdf_metadata)
        figure.savefig(self._path(f"figures/{name}.png"), metadata={"Software": made_by})
        self._write_table(name, figure_data(figure))

    def record(
        self,
        claim: str,
        *,
        predicted: str,
        measured: str,
        numbers: pd.DataFrame | None = None,
        fitted: str = "",
        caveat: str = "",
    ) -> None:
        """Print a claim's result, and enter it in the ledger.

        `numbers` is a tidy table from which `measured` can be recomputed. Its columns are written
        as CSV, without its index. `fitted` names any constants that were chosen from trial runs.
        A `caveat` says what does not hold, and marks the claim as holding only in part.
        """
        result = {"predicted": predicted, "measured": measured, "fitted": fitted, "caveat": caveat}
        self._write(f"claims/{claim}", result)
        if numbers is not None:
            self._write_table(claim, numbers)
        print("\n".join(f"{key.capitalize()}: {text}" for key, text in result.items() if text))

    def _write_table(self, name: str, table: pd.DataFrame) -> None:
        path = self._path(f"tables/{name}.csv")
        table.to_csv(path, index=False, float_format="%.6g", lineterminator="\n")

    def _path(self, name: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _write(self, name: str, content: object) -> None:
        text = json.dumps(content, indent=2, ensure_ascii=False)
        self._path(f"{name}.json").write_text(text + "\n", encoding="utf-8")
