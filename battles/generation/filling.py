"""Filling in missing outputs. Each is stored as it arrives, so a run can be killed at any moment.

Threads only wait for endpoints. The calling thread decides, counts and stores.
"""

import logging
import queue
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from django.db import connection, transaction
from django.db.models import Model

from battles.generation.allowance import Allowance
from battles.generation.answers import make_output
from battles.generation.chat import endpoint_of
from battles.generation.failures import CallFailed, Halted, Reach, Repeats
from battles.generation.missing import Order, missing_prompts
from battles.media.leftovers import holding_loose_files
from battles.models import Contestant, Endpoint, GenerationFailure, Output, Prompt
from battles.models.contestants import REQUEST_FIELDS
from battles.models.generation_settings import SETTING_FIELDS
from battles.pool import approved_prompts
from battles.review import REVIEWABLE
from battles.takedowns import store_outputs
from humaneval_ratings.errors import EngineError
from infra.locks import job_lock

logger = logging.getLogger(__name__)
SILENT_PROMPTS = 3  # in a row, each after all its tries, before a model is left for a later run

Outcome = Output | CallFailed | Halted


class ModelBusy(EngineError):
    """Another run is paying for the same outputs."""


@dataclass
class Totals:
    wanted: int = 0
    stored: int = 0
    held: int = 0
    failed: int = 0
    tokens: int = 0
    ended_early: str | None = None
    causes: dict[str, str] = field(default_factory=dict)

    @property
    def missing(self) -> int:
        return self.wanted - self.stored

    def remarks(self) -> list[str]:
        lines = [f"{model}: {cause}" for model, cause in self.causes.items()]
        if self.held:
            lines.append(f"Held for review, as they name their author: {self.held:,}.")
        return [*lines, self.ended_early] if self.ended_early else lines


def fill(order: Order, allowance: Allowance, watch: Callable[[Totals], None]) -> Totals:
    """`watch` is called after every outcome, and at least once a second."""
    with ExitStack() as locks:
        for contestant in order.contestants:
            if not locks.enter_context(job_lock(f"generate-{contestant.pk}", wait=False)):
                raise ModelBusy(f"Another run is generating for {contestant}.")
        holder = locks.enter_context(holding_loose_files())
        locks.callback(allowance.call_off)
        return _Run(order, allowance, holder).finish(watch)


class _Run:
    def __init__(self, order: Order, allowance: Allowance, holder: str) -> None:
        self.order = order
        self.allowance = allowance
        self.holder = holder
        self.waiting: dict[Endpoint, deque[tuple[Contestant, int]]] = {}
        self.in_flight: Counter[Endpoint] = Counter()
        self.outcomes: queue.SimpleQueue[tuple[Contestant, Prompt, Outcome]] = queue.SimpleQueue()
        self.silences: Counter[Contestant] = Counter()
        self.repeats: defaultdict[Contestant, Repeats] = defaultdict(Repeats)
        self.given_up: set[Contestant] = set()
        # Models take turns, so that a run which ends early still leaves pairs to vote on.
        lists = [[(model, pk) for pk in missing_prompts(order, model)] for model in order.contestants]
        for row in zip_longest(*lists):
            for model, prompt_id in filter(None, row):
                self.waiting.setdefault(endpoint_of(model), deque()).append((model, prompt_id))
        self.tally = Totals(wanted=sum(map(len, lists)))

    def finish(self, watch: Callable[[Totals], None]) -> Totals:
        while True:
            self.tally.tokens = self.allowance.spent
            watch(self.tally)
            self._start_more()
            if not self.in_flight.total():
                return self.tally
            with suppress(queue.Empty):
                self._record(*self.outcomes.get(timeout=1))

    def _start_more(self) -> None:
        for endpoint, waiting in self.waiting.items():
            while waiting and self.in_flight[endpoint] < endpoint.concurrency:
                if reason := self.allowance.why_not_start():
                    self.tally.ended_early = reason
                    return
                contestant, prompt_id = waiting.popleft()
                if contestant in self.given_up:
                    continue
                # A curator may have withdrawn the prompt since the run began.
                prompts = approved_prompts().filter(pk=prompt_id)
                if prompt := prompts.select_related("category").first():
                    self.in_flight[endpoint] += 1
                    threading.Thread(target=self._ask, args=(contestant, prompt), daemon=True).start()
                else:
                    self.tally.wanted -= 1

    def _ask(self, contestant: Contestant, prompt: Prompt) -> None:
        outcome: Outcome
        try:
            outcome = make_output(prompt, contestant, self.order.settings, self.allowance, holder=self.holder)
        except (CallFailed, Halted) as failure:
            outcome = failure
        except Exception:  # the run waits for an outcome from every thread
            logger.exception("Generating for prompt %s failed.", prompt.pk)
            outcome = CallFailed("An unexpected error occurred; the log has it.", Reach.CALL)
        connection.close()
        self.outcomes.put((contestant, prompt, outcome))

    @transaction.atomic
    def _record(self, contestant: Contestant, prompt: Prompt, outcome: Outcome) -> None:
        self.in_flight[endpoint_of(contestant)] -= 1
        place: dict[str, Any] = {"prompt": prompt, "contestant": contestant, "settings": self.order.settings}
        if isinstance(outcome, Halted):
            self.tally.ended_early = str(outcome)
        elif edited := self._edited_meanwhile(contestant, prompt):
            self.tally.causes[contestant.name] = f"“{edited}” was edited during the run."
            if edited is not prompt:
                self.given_up.add(contestant)
        elif Output._base_manager.filter(**place, status__in=REVIEWABLE).exists():  # imported meanwhile
            self.tally.wanted -= 1
        elif isinstance(outcome, Output):
            store_outputs([outcome])
            GenerationFailure.objects.filter(**place).delete()
            self.tally.stored += 1
            self.tally.held += outcome.status == Output.Status.HELD
            self.silences[contestant] = 0
            self.repeats[contestant].note_answer()
            contestant.record_extra_fields(outcome.sent.get("extra_fields"))
        else:
            GenerationFailure.objects.update_or_create(defaults={"cause": str(outcome)}, **place)
            self._count_failure(contestant, self.repeats[contestant].judged(outcome))

    def _edited_meanwhile(self, contestant: Contestant, prompt: Prompt) -> Model | None:
        """Rows only freeze with their first output, and it must match what they say then."""
        asked: list[tuple[Model, tuple[str, ...]]] = [
            (self.order.settings, SETTING_FIELDS),
            (contestant, REQUEST_FIELDS),
            (prompt, ("turns", "context")),
        ]
        for row, fields in asked:
            stored = type(row)._default_manager.filter(pk=row.pk).values_list(*fields).first()
            if stored != tuple(getattr(row, name) for name in fields):
                return row
        return None

    def _count_failure(self, contestant: Contestant, failure: CallFailed) -> None:
        self.tally.failed += 1
        self.silences[contestant] += failure.reach is Reach.CALL
        if contestant in self.given_up:
            return
        self.tally.causes[contestant.name] = str(failure)
        if failure.reach is Reach.MODEL or self.silences[contestant] >= SILENT_PROMPTS:
            self.given_up.add(contestant)
            self.tally.causes[contestant.name] += " (Its other prompts were not tried.)"
