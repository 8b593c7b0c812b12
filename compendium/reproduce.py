"""Execute the notebooks, and write their figures, their tables and the ledger."""

import argparse
import time
from pathlib import Path

import nbformat
from joblib import Parallel, cpu_count, delayed
from nbclient.exceptions import CellExecutionError

from compendium import notebooks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="the first letters of notebooks' names")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1, help="multiplies all repetitions")
    parser.add_argument("--scheduler", default="", help="the address of a Dask scheduler")
    args = parser.parse_args()

    paths = notebooks.find(args.only)
    folder = notebooks.FOLDER
    if (args.seed, args.scale) != (0, 1):
        folder = notebooks.ROOT / "runs" / f"scale{args.scale:g}-seed{args.seed}"
    cores = cpu_count()
    settings = {
        "MOMLIB_SEED": str(args.seed),
        "MOMLIB_SCALE": str(args.scale),
        "MOMLIB_SCHEDULER": args.scheduler,
        "MOMLIB_OUTPUT": str(folder),
        "LOKY_MAX_CPU_COUNT": str(max(1, cores // max(1, len(paths)))),
    }
    runs = Parallel(n_jobs=cores, backend="threading", return_as="generator_unordered")(
        delayed(reproduce)(path, folder, settings) for path in paths
    )
    failures = 0
    for done, (passed, report) in enumerate(runs, start=1):
        print(f"[{done}/{len(paths)}] {report}", flush=True)
        failures += not passed
    if failures:
        raise SystemExit(f"{failures} of {len(paths)} notebooks failed.")


def reproduce(path: Path, folder: Path, settings: dict[str, str]) -> tuple[bool, str]:
    """Execute one notebook, and store it in `folder` only if it ran to its end."""
    print(f"      {path.stem} started", flush=True)
    start = time.perf_counter()
    notebook = notebooks.read(path)
    try:
        notebooks.execute(notebook, settings)
    except CellExecutionError as error:
        return False, f"{path.stem} FAILED\n{error}"
    nbformat.write(notebook, folder / path.name)
    return True, f"{path.stem} finished in {time.perf_counter() - start:.0f} s"


if __name__ == "__main__":
    main()
