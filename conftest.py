"""Settings for all tests, the notebooks' kernels included."""

import os

from hypothesis import settings

from compendium.notebooks import QUIET

os.environ.update(QUIET)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
