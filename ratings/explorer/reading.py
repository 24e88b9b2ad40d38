"""One reader's view of an index. What may be read is checked again, as it can change after a dump."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse
from django.utils.http import urlencode

from battles.copies import Text, copies_of_prompts
from battles.media import Media
from battles.models import Battle, Output, Prompt
from battles.pool import playable_prompts
from dumps.models import DATA_FILES, SERVED, DumpFile
from ratings.explorer.index import VOTES_BY_HALF_POINTS, Filing, Index
from ratings.snapshots import OwnResults, Published
from voting.blind import Player
from voting.visibility import outputs_for_readers, prompts_for_readers, texts_in_play


@dataclass(frozen=True)
class Votes:
    """For one side, or for a tie."""

    count: int
    reasons: list[tuple[str, int]]


@dataclass(frozen=True)
class Answer:
    model: str
    output: Output
    media: Player | None
    votes: Votes
    leads: bool


@dataclass(frozen=True)
class Card:
    battle: Battle
    url: str
    filing: Filing
    attachment: Player | None
    answers: list[Answer]
    ties: Votes

    @property
    def turns(self) -> list[tuple[str, list[tuple[Answer, str]]]]:
        """Each question's HTML, with both answers'. A picture or a recording answers them all at once."""
        questions = self.battle.prompt.html
        if any(answer.media for answer in self.answers):
            return [("".join(questions), [(answer, "") for answer in self.answers])]
        replies = zip(*(answer.output.html for answer in self.answers), strict=True)
        return [
            (question, list(zip(self.answers, pair, strict=True)))
            for question, pair in zip(questions, replies, strict=True)
        ]

    @property
    def earlier(self) -> list[tuple[str, dict[str, str]]]:
        prompt = self.battle.prompt
        return [
            (message["role"], {"html": html})
            for message, html in zip(prompt.context, prompt.context_html, strict=True)
        ]


@dataclass(frozen=True)
class Reading:
    published: Published
    index: Index

    @property
    def is_own(self) -> bool:
        return isinstance(self.published, OwnResults)

    @property
    def shows_in_play(self) -> bool:
        return self.is_own or settings.ARENA_EXPLORE_IN_PLAY

    @property
    def is_withdrawn(self) -> bool:
        return (
            not self.is_own
            and DumpFile.objects.filter(DATA_FILES, dump=self.published.dump_id).exclude(SERVED).exists()
        )

    def url(self, page: str, token: str) -> str:
        address = reverse(page, args=[token])
        return f"{address}?{urlencode({'snapshot': self.published.name})}" if self.is_own else address

    def cards(self, rows: list[int], first: int | None = None) -> list[Card]:
        """Without those that can no longer be read. The model numbered `first` goes on the left."""
        ids = self.index["battle"][rows].tolist()
        stored = Battle.objects.filter(pk__in=ids).select_related(
            "prompt", "output_a", "output_b", "dimension"
        )
        readable = {battle.pk: battle for battle in self._readable(list(stored))}
        return [
            self._card(row, readable[pk], first) for row, pk in zip(rows, ids, strict=True) if pk in readable
        ]

    @property
    def prompts(self) -> QuerySet[Prompt]:
        """Those that may still be shown, if the index has them."""
        if self.is_own:
            return Prompt.objects.exclude(status=Prompt.Status.TAKEN_DOWN)
        if settings.ARENA_WITHHOLD_TEXTS:
            return prompts_for_readers().exclude(Exists(playable_prompts().filter(pk=OuterRef("pk"))))
        return prompts_for_readers()

    @property
    def outputs(self) -> QuerySet[Output]:
        outputs = (
            Output.objects.exclude(status=Output.Status.TAKEN_DOWN) if self.is_own else outputs_for_readers()
        )
        return outputs.filter(Exists(self.prompts.filter(pk=OuterRef("prompt"))))

    def _readable(self, battles: list[Battle]) -> list[Battle]:
        sides = [pk for battle in battles for pk in (battle.output_a_id, battle.output_b_id)]
        allowed = set(self.outputs.filter(pk__in=sides).values_list("pk", flat=True))
        live = set()
        if battles and not self.shows_in_play:
            prompts = Prompt.objects.filter(pk__in=[battle.prompt_id for battle in battles])
            live = texts_in_play(copies_of_prompts(prompts.values("pk")))
        return [
            battle
            for battle in battles
            if all(
                output.pk in allowed and Text(battle.prompt.fingerprint, output.fingerprint) not in live
                for output in (battle.output_a, battle.output_b)
            )
        ]

    def _card(self, row: int, battle: Battle, first: int | None) -> Card:
        index = self.index
        frame = [each.media for each in (battle.output_a, battle.output_b) if each.media]
        answers = [
            Answer(
                model=index.models[index[side][row]],
                output=output,
                media=self._player(output.token, output.media, frame),
                votes=self._votes(row, half_points),
                leads=bool(index["outcome"][row] == half_points),
            )
            for side, output, half_points in (
                ("a", battle.output_a, 2),
                ("b", battle.output_b, 0),
            )
        ]
        prompt = battle.prompt
        return Card(
            battle=battle,
            url=self.url("battle", battle.token),
            filing=index.filings[index["filing"][row]],
            attachment=self._player(prompt.token, prompt.attachment, [prompt.attachment]),
            answers=answers[::-1] if index["b"][row] == first else answers,
            ties=self._votes(row, 1),
        )

    def _votes(self, row: int, half_points: int) -> Votes:
        reasons = Counter(sorted(self.index.reasons_of(row, half_points))).most_common()
        return Votes(int(self.index[VOTES_BY_HALF_POINTS[half_points]][row]), reasons)

    def _player(self, token: str, stored: dict[str, Any] | None, frame: list[Any]) -> Player | None:
        """In the smallest frame that holds all of `frame`, as voters saw it."""
        if not stored:
            return None
        width, height = (max(each[side] for each in frame) for side in ("width", "height"))
        return Player(Media(**stored).modality, self.url("published_file", token), width, height)
