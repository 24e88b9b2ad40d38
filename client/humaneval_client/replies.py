"""What the arena answers. Each is a dict whose keys are attributes too, so it takes fields added later."""

from typing import Any, Literal


class Reply(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Report(Reply):
    """What an import did, or in a dry run would do. `held` outputs wait for a review."""

    dry_run: bool
    read: int
    added: int
    replaced: int
    skipped: int
    approved: int
    held: int
    lines: list[str]

    def __str__(self) -> str:
        return "\n".join([*self.lines, *(["This was a dry run: nothing was stored."] * self.dry_run)])


class Plan(Reply):
    battles: int
    votes: int
    figures: dict[str, str]
    remarks: list[str]
    warnings: list[str]
    blockers: list[str]

    def __str__(self) -> str:
        figures = [f"{name}: {figure}" for name, figure in self.figures.items()]
        return "\n".join(
            [*figures, *self.remarks, *self.warnings, *(f"Blocked: {each}" for each in self.blockers)]
        )


class Invitation(Reply):
    url: str
    places: int
    joined: int
    quota: int


class Progress(Reply):
    state: Literal["open", "closing", "closed"]
    finished: bool
    battles: int
    complete: int
    votes_wanted: int
    votes_counted: int
    agreement: float | None
    hindrances: list[str]


class WinRate(Reply):
    value: float
    lower: float
    upper: float


class Verdict(Reply):
    """Of `model` against `opponent`. It is `final` once the round has closed."""

    model: str
    opponent: str
    dimension: str | None
    verdict: Literal["better", "worse", "equal", "unclear"]
    win_rate: WinRate | None
    final: bool


class Generation(Reply):
    id: str
    state: Literal["waiting", "running", "done", "incomplete", "stopped"]
    stored: int
    missing: int | None
    tokens: int
    report: str
