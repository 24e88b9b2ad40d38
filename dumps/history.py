"""Importing another arena's battles and votes."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Model, QuerySet
from msgspec import json, structs

from battles.aliases import usual_aliases
from battles.importing.names import Names
from battles.models import Contestant, Round
from battles.pool import record_entry
from battles.tokens import TOKEN_LENGTH
from battles.visibility import unreleased_names
from dumps.models import ImportedBattle, ImportedLabels, ImportedVote, Source
from humaneval_ratings import records
from humaneval_ratings.errors import InputError, quoted
from humaneval_ratings.reading import MAX_MODELS, find_file, read_battles, read_labels, read_votes
from humaneval_ratings.spellings import plain_form
from infra.database import batches, insert_rows

BATCH = 5000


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


@transaction.atomic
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
    source, _ = Source.objects.get_or_create(name=source_name, defaults={"in_open_arena": into_open_arena})
    if into_open_arena and not source.in_open_arena:
        raise InputError(f"{quoted(source.name)} was imported with boards of its own, and keeps them.")
    source.credit, source.reweigh = credit or source.credit, reweigh or source.reweigh
    source.save()
    report = HistoryReport(reweighed=source.reweigh, votes_removed=_empty(source) if replace else 0)
    importer, earlier = _Importer(source), ImportedVote.objects.filter(battle__source=source).count()
    for battles in batches(read_battles(battles_path)):
        report.battles_read += len(battles)
        report.battles_added += importer.add_battles(battles)
        progress(report)
    if Contestant.objects.exclude(entered_at=None).count() > MAX_MODELS:
        raise InputError(
            f"With these, the arena would have more than {MAX_MODELS:,} models, which is the limit."
        )
    for votes in batches(read_votes(votes_path, importer.battle_tokens)):
        report.votes_read += len(votes)
        report.votes_added += importer.add_votes(votes)
        progress(report)
    importer.add_labels(read_labels(folder))
    report.respelled = importer.respelled
    report.votes_absent = earlier + report.votes_added - report.votes_read
    return report


def _empty(source: Source) -> int:
    source.labels.all().delete()
    votes, _ = ImportedVote.objects.filter(battle__source=source).delete()
    while batch := list(source.battles.values_list("pk", flat=True)[:BATCH]):  # Django loads what it deletes
        ImportedBattle.objects.filter(pk__in=batch).only("token").delete()
    return votes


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
    def __init__(self, source: Source) -> None:
        self.source = source
        self._first = not source.battles.exists()
        self.battle_tokens: dict[str, str] = {}
        self._salt = bytes.fromhex(source.salt)
        self._unreleased = set(map(plain_form, unreleased_names()))
        self._known = Names(Contestant)
        self.respelled: dict[str, str] = {}
        self._name_here = cache(self._find_name)
        self._round = cache(self._find_round)
        self._contestant_id = cache(self._enter_contestant)

    def add_battles(self, battles: list[records.Battle]) -> int:
        rows = {battle.battle_id: self._battle_row(battle) for battle in battles}
        self.battle_tokens |= {given_id: row.token for given_id, row in rows.items()}
        stored = dict(self._stored(ImportedBattle, rows.values()).values_list("token", "record"))
        for given_id, row in rows.items():
            if row.token in stored and json.decode(stored[row.token]) != json.decode(row.record):
                raise self._conflict("battle", given_id)
        new = [row for row in rows.values() if row.token not in stored]
        insert_rows(ImportedBattle, _BattleRow._fields, new)
        return len(new)

    def add_votes(self, votes: list[records.Vote]) -> int:
        rows = {vote.vote_id: self._vote_row(vote) for vote in votes}
        known = self._stored(ImportedVote, rows.values())
        meanings = known.values_list("token", "battle", "voter", "winner", "weight")
        stored = {token: rest for token, *rest in meanings}
        for given_id, row in rows.items():
            if row.token in stored and stored[row.token] != [row.battle, row.voter, row.winner, row.weight]:
                raise self._conflict("vote", given_id)
        new = [row for row in rows.values() if row.token not in stored]
        insert_rows(ImportedVote, _VoteRow._fields, new)
        return len(new)

    def add_labels(self, given: dict[str | None, records.Labels]) -> None:
        """The files' labels take the place of earlier ones."""
        for batch in batches(given.values()):
            own = [structs.replace(each, prompt_id=self._token("prompt", each.prompt_id)) for each in batch]
            ImportedLabels.objects.filter(token__in=[each.prompt_id for each in own]).delete()
            rows = [(each.prompt_id, self.source.pk, json.encode(each).decode()) for each in own]
            insert_rows(ImportedLabels, ("token", "source", "record"), rows)

    def _stored(self, table: type[Model], rows: Iterable[_BattleRow | _VoteRow]) -> QuerySet[Any]:
        return table._default_manager.filter(token__in=[] if self._first else [row.token for row in rows])

    def _battle_row(self, given: records.Battle) -> _BattleRow:
        if given.majority_of:
            _refuse_if_resampling_voters(f"the battle {quoted(given.battle_id)} is decided by a majority")
        round_ = self._round(given.round)
        model_a = self._name_here(given.model_a)
        model_b = self._name_here(given.model_b)
        if model_a == model_b:
            raise InputError(
                f"{quoted(given.model_a)} and {quoted(given.model_b)} meet in a battle, but are spellings of "
                f"one model's name. Give one of them another name in the files."
            )
        rule = given.stopping
        battle = structs.replace(
            given,
            model_a=model_a,
            model_b=model_b,
            battle_id=self._token("battle", given.battle_id),
            prompt_id=given.prompt_id and self._token("prompt", given.prompt_id),
            output_a=given.output_a and self._token("output", given.output_a),
            output_b=given.output_b and self._token("output", given.output_b),
            round=round_.name if round_ else None,
            stopping=rule and structs.replace(rule, baseline=self._name_here(rule.baseline)),
        )
        return _BattleRow(
            token=battle.battle_id,
            source=self.source.pk,
            round=round_.pk if round_ else None,
            model_a=self._contestant_id(model_a),
            model_b=self._contestant_id(model_b),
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
            round_, _ = Round.objects.get_or_create(name=name, defaults={"source": source})
            if round_.source == source:
                return round_
        raise InputError(f"A round named {quoted(name)} already exists. Choose another --source.")

    def _find_name(self, given: str) -> str:
        if plain_form(given) in self._unreleased:
            raise InputError(
                f"{quoted(given)} is a name of an unreleased model here, and the next dump would publish it. "
                "Release that model first, or give this one another name in the files."
            )
        name = self._known.get(given).name
        if name != given:
            self.respelled[given] = name
        return name

    def _enter_contestant(self, name: str) -> int:
        contestant, _ = Contestant.objects.get_or_create(name=name, defaults={"aliases": usual_aliases(name)})
        record_entry([contestant.pk])
        return contestant.pk

    def _conflict(self, kind: str, given_id: str) -> InputError:
        return InputError(
            f"The source {quoted(self.source.name)} already has a different {kind} with the id "
            f"{quoted(given_id)}. If these are other votes, give them another --source. If they correct it, "
            "use --replace."
        )


def _refuse_if_resampling_voters(cause: str) -> None:
    if settings.ARENA_RESAMPLE == "voter":
        raise InputError(
            f"With ARENA_RESAMPLE=voter no later dump could be rated, as {cause}. Change that setting first."
        )
