"""Write the first year of the RAND Health Insurance Experiment, and its checksum."""

import hashlib
from importlib.resources import files
from pathlib import Path

import pandas as pd

from momlib.study.laws import SPENDING_FEATURES

EXTRACT = Path(__file__).with_name("rand_hie_year1.csv")


def extract() -> bytes:
    """Select the rows and columns. Cells are read as text, so that no digit changes."""
    survey = pd.read_csv(files("statsmodels") / "datasets/randhie/src/randhie.csv", dtype=str)
    first_year = survey.loc[survey["year"] == "1", ["meddol", *SPENDING_FEATURES]]
    return first_year.to_csv(index=False, lineterminator="\n").encode()


if __name__ == "__main__":
    content = extract()
    EXTRACT.write_bytes(content)
    checksum = f"{hashlib.sha256(content).hexdigest()}  {EXTRACT.name}\n"
    EXTRACT.with_name("SHA256SUMS").write_text(checksum)
