"""The layouts that are recognised by their columns, and the options that describe any other."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from ..errors import quoted
from ..records import Winner
from ..spellings import plain_form
from ..tables import column_key
from .cells import RowError
from .options import Options, Outcome


@dataclass(frozen=True)
class Layout:
    """Each role has the columns that may fill it. A table has the layout if it has all of `required`."""

    name: str
    required: tuple[str, ...]
    columns: Mapping[str, tuple[str, ...]]
    outcomes: Mapping[str, Outcome] = field(default_factory=dict)
    flags: Mapping[str, Winner] = field(default_factory=dict)  # columns that give the outcome by being true
    a_is_left: bool = False
    texts_are_json: bool = False
    winner_is_a_name: bool = False  # and so a value that is neither model's is a fault in the data


_USUAL_COLUMNS = {
    "model_a": ("model_a",),
    "model_b": ("model_b",),
    "winner": ("winner",),
    "voter": ("voter", "judge", "judge_hash", "worker", "visitor_id"),
    "prompt": ("prompt_id", "question_id", "prompt"),
    "category": ("category",),
    "weight": ("weight",),
    "date": ("date", "tstamp", "timestamp"),
    "vote_id": ("vote_id",),
    "battle_id": ("battle_id",),
    "text_a": ("conversation_a", "response_a"),
    "text_b": ("conversation_b", "response_b"),
}
_TIES: dict[str, Outcome] = {
    "tie": "tie",
    "draw": "tie",
    "tie_(inconsistent)": "tie",  # MT-Bench's judge changed its mind when the sides were swapped
    "both_bad": "both_bad",
    "tie_(bothbad)": "both_bad",
}
_USUAL_OUTCOMES: dict[str, Outcome] = {
    "model_a": "model_a",
    "a": "model_a",
    "model_b": "model_b",
    "b": "model_b",
    **_TIES,
}
_PLAIN = Layout("plain", ("model_a", "model_b", "winner"), _USUAL_COLUMNS, _USUAL_OUTCOMES)
_SIDES = Layout(
    "left and right",
    ("left", "right", "winner"),
    {**_USUAL_COLUMNS, "model_a": ("left",), "model_b": ("right",)},
    {"left": "model_a", "right": "model_b", **_TIES},
    a_is_left=True,
)
LAYOUTS = (
    replace(
        _SIDES,
        name="LLMFAO",
        required=(*_SIDES.required, "id", "worker"),
        columns={**_SIDES.columns, "battle_id": ("id",)},
    ),
    Layout(
        "LMArena 55k",
        ("model_a", "model_b", "winner_model_a", "winner_model_b", "winner_tie"),
        {**_USUAL_COLUMNS, "winner": (), "vote_id": ("id",)},
        flags={"winner_model_a": "model_a", "winner_model_b": "model_b", "winner_tie": "tie"},
        a_is_left=True,
        texts_are_json=True,
    ),
    *(
        replace(_PLAIN, name="LMArena", required=(*_PLAIN.required, mark), a_is_left=True)
        for mark in ("anony", "conv_metadata")
    ),
    replace(
        _PLAIN,
        name="MT-Bench",
        required=(*_PLAIN.required, "question_id", "turn"),
        columns={**_USUAL_COLUMNS, "battle_id": ("question_id",), "turn": ("turn",)},
    ),
    Layout(
        "compar:IA, older",
        ("model_a_name", "model_b_name", "chosen_model_name"),
        {
            **_USUAL_COLUMNS,
            "model_a": ("model_a_name",),
            "model_b": ("model_b_name",),
            "winner": ("chosen_model_name",),
        },
        flags={"both_equal": "tie"},
        winner_is_a_name=True,
        a_is_left=True,
    ),
    _PLAIN,
    Layout(
        "compar:IA, newer",
        ("model_a", "model_b", "choice"),
        {**_USUAL_COLUMNS, "winner": ("choice",)},
        {
            "a_better": "model_a",
            "b_better": "model_b",
            "both_good": "tie",
            "both_bad": "both_bad",
            "idk": "no_vote",
        },
        a_is_left=True,
    ),
    _SIDES,
)


def expected_columns(options: Options) -> set[str]:
    return {
        *map(column_key, options.columns.values()),
        *(key for layout in LAYOUTS for key in layout.required),
    }


def choose_layout(present: Collection[str], options: Options) -> Layout:
    """The layout of a table with these columns, with the options applied."""
    found = f"the columns are {', '.join(map(quoted, list(present)[:30]))}"
    named = {role: (column_key(name),) for role, name in options.columns.items()}
    layout = next((layout for layout in LAYOUTS if set(layout.required) <= set(present)), None)
    if layout is None or any(
        named.get(role, layout.columns[role]) != layout.columns[role] for role in _PLAIN.required
    ):
        # What a layout knows about sides and outcomes does not hold for other columns.
        on_sides = (named.get("model_a"), named.get("model_b")) == (("left",), ("right",))
        layout = replace(_SIDES if on_sides else _PLAIN, name="custom")
    if _decides_by_scores(options):
        layout = replace(layout, name="scores", columns={**layout.columns, "winner": ()}, flags={})
    columns = {**layout.columns, **named}
    for role in (*_PLAIN.required, "score_a", "score_b"):
        if columns.get(role) and columns[role][0] not in present:
            flag = f"--{role.replace('_', '-')}"
            raise RowError(
                f"there is no column {quoted(columns[role][0])}; name the right one with {flag} ({found})"
            )
    return replace(
        layout,
        columns=columns,
        outcomes=_outcomes(layout, options),
        a_is_left=layout.a_is_left or options.a_is_left,
    )


def _decides_by_scores(options: Options) -> bool:
    given = {"score_a", "score_b"} & set(options.columns)
    if (given or options.lower_wins) and (len(given) < 2 or "winner" in options.columns):
        raise RowError("scores need both --score-a and --score-b, and no --winner")
    return bool(given)


def outcome_key(value: str) -> str:
    """An outcome as it is compared. 1, 1.0 and 1,0 are one value, and -1 is another."""
    try:
        return repr(float(value.replace(",", ".")))
    except ValueError:
        return column_key(plain_form(value))


def _outcomes(layout: Layout, options: Options) -> dict[str, Outcome]:
    named: dict[str, Outcome] = {}
    for outcome, values in options.outcomes.items():
        for value in values:
            if named.setdefault(outcome_key(value), outcome) != outcome:
                raise RowError(f"the options give {quoted(value)} two meanings")
    return {**layout.outcomes, **named}
