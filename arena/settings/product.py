"""The arena itself: its data folder, and the rules of voting and publishing."""

from typing import get_args

from django.core.exceptions import ImproperlyConfigured, ValidationError

from arena.environment import choice, data_folder, flag, number, text
from battles.reasons import listed_reasons, validate_reasons
from humaneval_ratings.leaderboard import MAX_BOOTSTRAP, Parameters, Resample


def _reasons(name: str, default: str) -> list[str]:
    lines = text(name, default).replace(",", "\n")
    try:
        validate_reasons(lines)
    except ValidationError as error:
        raise ImproperlyConfigured(f"{name}: {error.message} Put commas between them.") from None
    return listed_reasons(lines)


ARENA_DATA_DIR = data_folder()
# A mark in the folder, not a variable, so that simulated votes cannot be served without their label.
ARENA_DEMO_MARK = ARENA_DATA_DIR / "demo"
ARENA_DEMO = ARENA_DEMO_MARK.exists()
ARENA_NAME = text("ARENA_NAME", "HumanEval Arena")
ARENA_URL = text("ARENA_URL").rstrip("/")
ARENA_DATA_LICENCE = text("ARENA_DATA_LICENCE", "CC BY 4.0")

ARENA_PROVISIONAL_HOURS = number("ARENA_PROVISIONAL_HOURS", 24.0, high=24 * 365)
ARENA_PROVISIONAL_VOTES = number("ARENA_PROVISIONAL_VOTES", 10)
ARENA_VOTES_PER_HOUR = number("ARENA_VOTES_PER_HOUR", 1200, low=1)
ARENA_SKIPS_PER_HOUR = number("ARENA_SKIPS_PER_HOUR", 120, low=1)
ARENA_SHOWING_MINUTES = number("ARENA_SHOWING_MINUTES", 15.0, low=0.01, high=24 * 60)
ARENA_REASONS = _reasons("ARENA_REASONS", "Accuracy, Following the prompt, Completeness, Style")
SHIPPED_PIPELINE = "voting.quality.pipeline.weigh"
ARENA_QUALITY_PIPELINE = text("ARENA_QUALITY_PIPELINE", SHIPPED_PIPELINE)

ARENA_PAIRING_CAP = number("ARENA_PAIRING_CAP", 0.3, low=0.05, high=1)
ARENA_PAIRING_FLOOR = number("ARENA_PAIRING_FLOOR", 0.25, high=0.5)
ARENA_PAIRING_REPEATS = number("ARENA_PAIRING_REPEATS", 0.1, high=0.3)

ARENA_AD_HOC_PER_VOTER = number("ARENA_AD_HOC_PER_VOTER", 10)
ARENA_AD_HOC_PER_GUEST = number("ARENA_AD_HOC_PER_GUEST", 0)
ARENA_AD_HOC_PER_SITE = number("ARENA_AD_HOC_PER_SITE", 200)
ARENA_AD_HOC_SECONDS = number("ARENA_AD_HOC_SECONDS", 180, low=1, high=3600)
ARENA_AD_HOC_SILENCE_SECONDS = number("ARENA_AD_HOC_SILENCE_SECONDS", 8.0, low=0.1, high=3600)

ARENA_PUBLISH_HOUR = number("ARENA_PUBLISH_HOUR", 0, high=23)
ARENA_WITHHOLD_TEXTS = flag("ARENA_WITHHOLD_TEXTS")
ARENA_EXPLORE_IN_PLAY = flag("ARENA_EXPLORE_IN_PLAY")
_engine = Parameters()
ARENA_SEED = number("ARENA_SEED", _engine.seed)
ARENA_BOOTSTRAP = number("ARENA_BOOTSTRAP", _engine.bootstrap, low=40, high=MAX_BOOTSTRAP)
ARENA_RESAMPLE = choice("ARENA_RESAMPLE", _engine.resample, get_args(Resample))
ARENA_MIN_VOTES = number("ARENA_MIN_VOTES", _engine.min_votes)
