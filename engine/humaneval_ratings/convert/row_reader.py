"""What one row of a table says: a battle and a vote on it, or a reason to leave it out."""

from ..errors import quoted
from ..formulas import unguarded
from ..records import Battle, Style, Vote, Winner
from ..spellings import plain_form
from ..tables import Row
from .cells import (
    RowError,
    as_day,
    as_name,
    as_prompt_id,
    as_score,
    as_text,
    as_truth,
    as_weight,
    short_digest,
)
from .layouts import Layout, outcome_key
from .options import Options, Outcome
from .styles import style_of_metadata, style_of_texts

DEFAULT_CATEGORY = "general"
_ID_ENDINGS = ("id", "key", "hash")


class LeaveOutError(Exception):
    """A well-formed row that is no vote between two models. The text is the reason."""


class RowReader:
    def __init__(self, row: Row, layout: Layout, options: Options) -> None:
        self._row = row
        self._layout = layout
        self._options = options

    def read(self) -> tuple[Battle, Vote]:
        """The ids are empty unless the table gives them."""
        if self._row.short and self._lacks_a_needed_cell():
            raise RowError("the row has fewer cells than the header; is it cut off?")
        model_a, model_b = self._name("model_a"), self._name("model_b")
        if model_a is None or model_b is None:
            raise LeaveOutError("a model is not named")
        winner = self._winner(model_a, model_b)
        if plain_form(model_a) == plain_form(model_b):
            raise LeaveOutError("a model is set against itself")
        if "anony" in self._row.cells and not as_truth(self._row.cells["anony"], "anony"):
            raise LeaveOutError("the vote was not blind")
        style_a, style_b = self._styles()
        battle = Battle(
            battle_id=self._battle_id(),
            category=self._name("category") or DEFAULT_CATEGORY,
            prompt_id=as_prompt_id(self._cell("prompt"), is_id=self._column("prompt").endswith(_ID_ENDINGS)),
            model_a=model_a,
            model_b=model_b,
            style_a=style_a,
            style_b=style_b,
        )
        vote = Vote(
            vote_id=self._name("vote_id") or "",
            battle_id="",
            voter=self._name("voter"),
            winner=winner,
            left="model_a" if self._layout.a_is_left else None,
            date=as_day(self._cell("date"), self._options.date_format),
        )
        if (weight := as_weight(self._cell("weight"))) != 1:
            vote.weight = weight
        return battle, vote

    @property
    def has_blank_weight(self) -> bool:
        return bool(self._column("weight")) and not as_text(self._cell("weight"))

    def _column(self, role: str) -> str:
        return next((key for key in self._layout.columns.get(role, ()) if key in self._row.cells), "")

    def _cell(self, role: str) -> object:
        column = self._column(role)
        return self._row.cells[column] if column else None

    def _name(self, role: str) -> str | None:
        cell = self._cell(role)
        # Kept ids come from an export, whose CSV guards a name such as "=1".
        return as_name(unguarded(cell) if self._options.keep_ids else cell, role)

    def _battle_id(self) -> str:
        given = self._name("battle_id")
        if not self._options.keep_ids:
            return short_digest(given, self._name("turn")) if given else ""
        if given is None:
            raise RowError("--keep-ids needs a battle id in every row; name its column with --battle-id")
        return given

    def _lacks_a_needed_cell(self) -> bool:
        used = {*map(self._column, self._layout.columns), *self._layout.flags, "anony"}
        return any(cell is None and key in used for key, cell in self._row.cells.items())

    def _winner(self, model_a: str, model_b: str) -> Winner:
        if "score_a" in self._layout.columns:
            return self._winner_by_scores()
        claims: list[Outcome] = [
            winner
            for column, winner in self._layout.flags.items()
            if as_truth(self._row.cells.get(column), column)
        ]
        if value := as_text(self._cell("winner")):
            claims.append(self._outcome(value, model_a, model_b))
        if len(claims) > 1:
            raise RowError(f"the row gives more than one outcome: {' and '.join(claims)}")
        outcome = claims[0] if claims else "no_vote"
        if outcome == "no_vote":
            raise LeaveOutError("no vote was given")
        return outcome

    def _winner_by_scores(self) -> Winner:
        a = as_score(self._cell("score_a"), "the first score")
        b = as_score(self._cell("score_b"), "the second score")
        if a is None or b is None:
            raise LeaveOutError("a score is missing")
        if a == b:
            return "tie"
        return "model_a" if (a < b) == self._options.lower_wins else "model_b"

    def _outcome(self, value: str, model_a: str, model_b: str) -> Outcome:
        key = outcome_key(value)
        by_word = self._layout.outcomes.get(key)
        names: dict[Outcome, str] = {"model_a": model_a, "model_b": model_b}
        by_name = [side for side, name in names.items() if plain_form(name) == plain_form(value)]
        if by_word is None and by_name:
            return by_name[0]
        if by_word is None and self._layout.winner_is_a_name:
            raise LeaveOutError("the chosen model is neither of the two")
        if by_word is None:
            flags = "--a-wins, --b-wins, --tie, --both-bad or --no-vote"
            raise RowError(f"unknown winner {quoted(value)}; say what it means with {flags}")
        named = (outcome_key(word) for word in self._options.outcomes.get(by_word, ()))
        if by_name and by_word not in by_name and key not in named:
            raise RowError(
                f"winner {quoted(value)} could be an outcome or a model's name; "
                "name the outcomes with --a-wins and --b-wins, or rename the model"
            )
        return by_word

    def _styles(self) -> tuple[Style, Style] | tuple[None, None]:
        a = b = None
        if self._options.style == "texts":
            a, b = self._text_style("text_a"), self._text_style("text_b")
        if self._options.style != "none" and not (a and b and a.length + b.length):
            metadata = self._row.cells.get("conv_metadata")
            a, b = style_of_metadata(metadata, "a"), style_of_metadata(metadata, "b")
        return (a, b) if a and b else (None, None)

    def _text_style(self, role: str) -> Style | None:
        # MT-Bench repeats the whole conversation in the rows that judge only its first turn.
        turn = as_text(self._cell("turn"))
        return style_of_texts(
            self._cell(role),
            is_json=self._layout.texts_are_json or self._column(role).startswith("conversation_"),
            turns=1 if turn == "1" else None,
            prompt=as_text(self._cell("prompt")),
        )
