"""Each model's share of the battles served lately, against the floor and the cap.

Shares are read from what was served, not planned ahead, so they hold whichever models answered a prompt and
whichever outputs a voter may no longer meet.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# In battles. The floor is a small share, and needs a long memory.
SPREAD_WINDOW, CAP_WINDOW, MEMORY = 20, 100, 500
# A model that falls behind has to wait for a prompt that it answered, so help starts above the floor.
FLOOR_HEADROOM = 1.25
RELAXED_CAP = 1.5  # even shares
# Spreading aims a little over the cap, which cuts off the excess; aiming at it would end up below.
SPREAD_AIM, SPREAD_GAIN = 1.15, 2

Served = Sequence[int]  # begins with two models, and whether the battle was chosen as a repeat


@dataclass(frozen=True)
class Limits:
    cap: float = 0.3  # of battles
    floor: float = 0.25  # of an even share
    repeats: float = 0.1  # of battles


class Shares:
    def __init__(self, recent: Sequence[Served], present: Iterable[int], limits: Limits) -> None:
        """`recent` is newest first. `present` are the models at hand, which may not have played yet."""
        first, second = [each[0] for each in recent], [each[1] for each in recent]
        self._lately, self._capped, self._remembered = (
            Counter(first[:window] + second[:window]) for window in (SPREAD_WINDOW, CAP_WINDOW - 1, MEMORY)
        )
        even = 2 / max(len(self._remembered.keys() | present), 2)
        self.cap = limits.cap if limits.cap >= even else min(RELAXED_CAP * even, 1)
        self._most = round(self.cap * min(max(len(recent) + 1, SPREAD_WINDOW), CAP_WINDOW), 6)
        self._fewest = limits.floor * even * FLOOR_HEADROOM * min(len(recent), MEMORY)

    def has_room(self, model: int) -> bool:
        """Whether it can play the next battle and stay within the cap."""
        return self._capped.get(model, 0) + 1 <= self._most

    def is_starved(self, model: int) -> bool:
        return self._remembered[model] < self._fewest

    def lead_chance(self, model: int) -> float:
        """Its chance of being considered for the lead.

        Under the cap alone a newcomer would play 30 battles in a row, and voters could tell when.
        """
        aim = self.cap * SPREAD_AIM
        return aim + SPREAD_GAIN * (aim - self._lately.get(model, 0) / SPREAD_WINDOW)


def chance_of_repeat(recent: Sequence[Served], limits: Limits) -> float:
    """How likely to look for a repeat. Not every prompt has one, so a shortfall raises the chance."""
    behind = [each[2] for each in recent].count(True) < limits.repeats * len(recent)
    return limits.repeats * (3 if behind else 0.5)
