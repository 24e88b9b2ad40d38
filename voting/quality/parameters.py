"""What a deployment can tune, privately, in the shipped pipeline."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

Chance = Annotated[float, Meta(ge=1e-9, le=0.5)]
Spread = Annotated[float, Meta(ge=0.01, le=5)]  # a standard deviation, in log-odds
Seconds = Annotated[float, Meta(ge=0, le=3600)]


class Parameters(Struct, frozen=True, forbid_unknown_fields=True):
    """docs/vote-quality.md says what each one does."""

    careless_prior: Chance = 0.1
    rigging_prior: Chance = 0.25
    cohort_false_alarm: Chance = 0.01
    taste: Spread = 0.35
    cohort_taste: Spread = 0.1
    least_skill: Annotated[float, Meta(ge=0.05, le=1)] = 0.5
    most_ties: Annotated[float, Meta(ge=0.1, le=0.9)] = 0.6
    gold_pass_rate: Annotated[float, Meta(ge=0.6, le=0.99)] = 0.88
    gold_flag_rate: Annotated[float, Meta(ge=0.1, le=0.95)] = 0.7
    glance_seconds: Seconds = 1.0
    characters_per_second: Annotated[float, Meta(ge=1, le=1e6)] = 400
    longest_reading_seconds: Seconds = 5.0
    burst_votes: Annotated[int, Meta(ge=2, le=10_000)] = 20
    burst_seconds: Seconds = 60.0
    votes_to_exclude: Annotated[int, Meta(ge=0, le=1_000_000)] = 30
    rounds: Annotated[int, Meta(ge=1, le=10)] = 2
    custom: dict[str, Any] = {}  # for a deployment's own pipeline


def read_parameters(given: dict[str, Any]) -> Parameters:
    """The defaults with `given` laid over them. A ValueError names what is wrong."""
    try:
        return msgspec.convert(given, Parameters)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`")
        known = f" The parameters are {', '.join(Parameters.__struct_fields__)}." * ("unknown" in cause)
        raise ValueError(f"The vote-quality parameters cannot be used: {cause}.{known}") from None
