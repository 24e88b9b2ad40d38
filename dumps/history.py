"""Importing another arena's battles and votes."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import QuerySet
from msgspec import json, structs

from battles.models import Round
from battles.tokens import TOKEN_LENGTH
from dumps.history_models import NamedModels
from dumps.history_staging import import_run, showing
from dumps.models import ImportedBattle, ImportedLabels, ImportedVote, Source
from dumps.models.history import ImportRun, Staged
from humaneval_ratings import records
from humaneval_ratings.errors import InputError, quoted
from humaneval_ratings.reading import MAX_MODELS, find_file, read_battles, read_labels, read_votes
from infra.database import batches, insert_rows
from infra.turns import ROWS_IN_A_TURN, turn, update_in_turns

# Read at once, and written in the order of an index. Turns of rows in random order would each rewrite a
# page of that index for every row.
BATCH = 50_000


@dataclass
class HistoryReport:
    battles_read: int = 0
    battles_added: int = 0
    votes_read: int = 0
    votes_added: int = 0
    votes_removed: int = 0
    votes_absent: int = 0  # which the source has, and the files do not
    reweighed: bool = False
    respelled: dict[str, str] = field(default_factory=dict)  # models' names, as given and as stored


def import_history(
    folder: Path,
    source_name: str,
    *,
    credit: str = "",
    into_open_arena: bool = False,
    reweigh: bool = False,
    replace: bool = False,
    progress: Callable[[HistoryReport], None] = lambda report: None,
) -> HistoryReport:
    """Store all of a folder's battles and votes, or none. What the source has stays, unless `replace`."""
    battles_path, votes_path = find_file(folder, records.BATTLES_FILE), find_file(folder, records.VOTES_FILE)
    with import_run() as run:
        if_new = {"in_open_arena": into_open_arena, "added_by": run.pk}
        source, _ = Source.objects.get_or_create(name=source_name, defaults=if_new)
        if into_open_arena and not source.in_open_arena:
            raise InputError(f"{quoted(source.name)} was imported with boards of its own, and keeps them.")
        earlier = ImportedVote.objects.filter(battle__source=source).count()
        report = HistoryReport(reweighed=reweigh or source.reweigh, votes_removed=earlier if replace else 0)
        importer = _Importer(run, source, replace=replace)
        for battles in batches(read_battles(battles_path), BATCH):
            report.battles_read += len(battles)
            report.battles_added += importer.add_battles(battles)
            progress(report)
        _refuse_too_many(importer.models)
        for votes in batches(read_votes(votes_path, importer.battle_tokens), BATCH):
            report.votes_read += len(votes)
            report.votes_added += importer.add_votes(votes)
            progress(report)
        if replace:
            importer.drop_other_battles()
        importer.add_labels(read_labels(folder))
        with showing(run):
            _refuse_too_many(importer.models)
            importer.models.enter()
            if credit:
                Source._base_manager.filter(pk=source.pk).update(credit=credit)
            if reweigh:
                Source._base_manager.filter(pk=source.pk).update(reweigh=True)
    report.respelled = importer.models.respelled
    report.votes_absent = earlier - report.votes_removed + report.votes_added - report.votes_read
    return report


def _refuse_too_many(models: NamedModels) -> None:
    if models.count_with_the_arenas() > MAX_MODELS:
        raise InputError(
            f"With these, the arena would have more than {MAX_MODELS:,} models, which is the limit."
        )


class _BattleRow(NamedTuple):
    token: str
    source: int
    round: int | None
    model_a: int
    model_b: int
    record: str


class _VoteRow(NamedTuple):
    token: str
    battle: str
    voter: str
    winner: str
    weight: float
    left: str
    date: str | None
    reasons: str | None


class _Importer:
    """What it reads of the tables is what earlier imports left, as its own rows are hidden."""

    def __init__(self, run: ImportRun, source: Source, *, replace: bool) -> None:
        self.run = run
        self.source = source
        self.models = NamedModels()
        self.battle_tokens: dict[str, str] = {}
        self._replace = replace
        self._first = not source.battles.exists()
        self._salt = bytes.fromhex(source.salt)
        self._round = cache(self._find_round)
        self._kept_battles: set[int] = set()
        if replace:
            self._drop(ImportedVote.objects.filter(battle__source=source))
            self._drop(source.labels.all())

    def add_battles(self, battles: list[records.Battle]) -> int:
        """With `replace`, those that stay as they were count as added too."""
        stored = self._stored_battles(battles)
        new = []
        for given in battles:
            older = stored.get(given.battle_id)
            row = self._battle_row(given, older.token if older else self._token("battle", given.battle_id))
            if older is None:
                new.append(row)
            elif json.decode(older.record) == json.decode(row.record):
                self._kept_battles.add(older.pk)
            elif self._replace:
                (spare,) = set(self._tokens_of(given)) - {older.token}
                row = self._battle_row(given, spare)
                new.append(row)
            else:
                raise self._conflict("battle", given.battle_id)
            self.battle_tokens[given.battle_id] = row.token
        self._add(ImportedBattle, _BattleRow._fields, sorted(new, key=attrgetter("token")))
        return len(battles) if self._replace else len(new)

    def add_votes(self, votes: list[records.Vote]) -> int:
        rows = {vote.vote_id: self._vote_row(vote) for vote in votes}
        stored = self._stored_votes(rows.values())
        for given_id, row in rows.items():
            if row.token in stored and stored[row.token] != [row.battle, row.voter, row.winner, row.weight]:
                raise self._conflict("vote", given_id)
        new = [row for row in rows.values() if row.token not in stored]
        self._add(ImportedVote, _VoteRow._fields, sorted(new, key=attrgetter("battle")))
        return len(new)

    def add_labels(self, given: dict[str | None, records.Labels]) -> None:
        """The files' labels take the place of earlier ones."""
        for batch in batches(given.values(), ROWS_IN_A_TURN):
            own = [structs.replace(each, prompt_id=self._token("prompt", each.prompt_id)) for each in batch]
            self._drop(ImportedLabels.objects.filter(token__in=[each.prompt_id for each in own]))
            rows = [(each.prompt_id, self.source.pk, json.encode(each).decode()) for each in own]
            self._add(ImportedLabels, ("token", "source", "record"), rows)

    def drop_other_battles(self) -> None:
        others = set(self.source.battles.values_list("pk", flat=True)) - self._kept_battles
        for batch in batches(sorted(others), ROWS_IN_A_TURN):
            self._drop(ImportedBattle.objects.filter(pk__in=batch))

    def _add(self, table: type[Staged], fields: Sequence[str], rows: Sequence[tuple[object, ...]]) -> None:
        for batch in batches(((*row, self.run.pk) for row in rows), ROWS_IN_A_TURN):
            with turn():
                insert_rows(table, [*fields, "added_by"], batch)

    def _drop(self, rows: QuerySet[Any]) -> None:
        update_in_turns(rows, dropped_by=self.run.pk)

    def _tokens_of(self, given: records.Battle) -> tuple[str, str]:
        """A battle that is corrected takes its other token, as the stored one is in use until the end."""
        return self._token("battle", given.battle_id), self._token("corrected battle", given.battle_id)

    def _stored_battles(self, battles: list[records.Battle]) -> dict[str, Any]:
        """By the ids in the file."""
        if self._first:
            return {}
        given_ids = {token: given.battle_id for given in battles for token in self._tokens_of(given)}
        stored = ImportedBattle.objects.values_list("pk", "token", "record", named=True)
        return {given_ids[row.token]: row for row in _with_tokens(stored, given_ids)}

    def _stored_votes(self, rows: Iterable[_VoteRow]) -> dict[str, list[object]]:
        """What they mean, by token."""
        if self._first or self._replace:
            return {}
        meanings = ImportedVote.objects.values_list("token", "battle", "voter", "winner", "weight")
        return {token: rest for token, *rest in _with_tokens(meanings, (row.token for row in rows))}

    def _battle_row(self, given: records.Battle, token: str) -> _BattleRow:
        if given.majority_of:
            _refuse_if_resampling_voters(f"the battle {quoted(given.battle_id)} is decided by a majority")
        round_ = self._round(given.round)
        model_a = self.models.in_a_battle(given.model_a)
        model_b = self.models.in_a_battle(given.model_b)
        if model_a is model_b:
            raise InputError(
                f"{quoted(given.model_a)} and {quoted(given.model_b)} meet in a battle, but are spellings of "
                f"one model's name. Give one of them another name in the files."
            )
        rule = given.stopping
        battle = structs.replace(
            given,
            model_a=model_a.name,
            model_b=model_b.name,
            battle_id=token,
            prompt_id=given.prompt_id and self._token("prompt", given.prompt_id),
            output_a=given.output_a and self._token("output", given.output_a),
            output_b=given.output_b and self._token("output", given.output_b),
            round=round_.name if round_ else None,
            stopping=rule and structs.replace(rule, baseline=self.models.named(rule.baseline).name),
        )
        return _BattleRow(
            token=battle.battle_id,
            source=self.source.pk,
            round=round_.pk if round_ else None,
            model_a=model_a.pk,
            model_b=model_b.pk,
            record=json.encode(battle).decode(),
        )

    def _vote_row(self, given: records.Vote) -> _VoteRow:
        if not given.voter:
            _refuse_if_resampling_voters(f"the vote {quoted(given.vote_id)} has no voter")
        return _VoteRow(
            token=self._token("vote", given.vote_id),
            battle=self.battle_tokens[given.battle_id],
            voter=self._token("voter", given.voter) if given.voter else "",
            winner=given.winner,
            weight=given.weight,
            left=given.left or "",
            date=given.date.isoformat() if given.date else None,
            reasons=json.encode(given.reasons).decode() if given.reasons else None,
        )

    def _token(self, kind: str, given_id: str) -> str:
        size = TOKEN_LENGTH // 2
        return hashlib.blake2b(f"{kind}:{given_id}".encode(), key=self._salt, digest_size=size).hexdigest()

    def _find_round(self, given: str | None) -> Round | None:
        """A round keeps its name unless the site or another source has it, which would mix their votes."""
        source = self.source.name
        if given is None and self.source.in_open_arena:
            return None
        for name in (given or source, f"{source}: {given or 'imported'}"[: records.MAX_NAME_LENGTH]):
            round_ = self._add_round(name)
            if round_.source == source:
                return round_
        raise InputError(f"A round named {quoted(name)} already exists. Choose another --source.")

    def _add_round(self, name: str) -> Round:
        """Until a battle in it is shown, it only holds the name: no list has the rounds of a source."""
        with turn():
            round_, is_new = Round.objects.get_or_create(name=name, defaults={"source": self.source.name})
            if is_new:
                self.run.rounds_added.append(round_.pk)
                self.run.save(update_fields=["rounds_added"])
        return round_

    def _conflict(self, kind: str, given_id: str) -> InputError:
        return InputError(
            f"The source {quoted(self.source.name)} already has a different {kind} with the id "
            f"{quoted(given_id)}. If these are other votes, give them another --source. If they correct it, "
            "use --replace."
        )


def _with_tokens(table: QuerySet[Any, Any], tokens: Iterable[str]) -> Iterator[Any]:
    for batch in batches(tokens):
        yield from table.filter(token__in=batch)


def _refuse_if_resampling_voters(cause: str) -> None:
    if settings.ARENA_RESAMPLE == "voter":
        raise InputError(
            f"With ARENA_RESAMPLE=voter no later dump could be rated, as {cause}. Change that setting first."
        )
