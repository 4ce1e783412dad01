"""HOLDFAST_SEEDS=500 runs the first 500 seeds, and HOLDFAST_SEEDS=40:41 runs seed 40 alone."""

import os

DEFAULT_SEEDS = range(12)
SEEDS = range(*map(int, os.environ.get("HOLDFAST_SEEDS", str(len(DEFAULT_SEEDS))).split(":")))
STEP_COUNT = 350
