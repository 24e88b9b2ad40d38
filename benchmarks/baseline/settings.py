"""The arena's settings, with the baseline views in front of its own."""

from arena.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.baseline.urls"
