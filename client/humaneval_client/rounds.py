from itertools import count
from pathlib import Path

from . import transfers
from .connection import Connection
from .errors import InputError, NotFoundError
from .packing import PathLike
from .replies import Invitation, Plan, Progress, Reply, Verdict

LONGEST_PAUSE = 15


class Round:
    """One of your rounds. `state` is as of its last step, progress or wait."""

    def __init__(self, connection: Connection, row: Reply, replays: bool = False) -> None:
        """With `replays`, the nth invitation is the nth of an earlier run of the same script."""
        self._invited = count() if replays else None
        self._connection = connection
        self.id: str = row.id
        self.name: str = row.name
        self.state: str = row.state
        self.url: str = row.url
        self._path = f"rounds/{self.id}/"

    def __repr__(self) -> str:
        return f"<Round {self.name!r}, {self.state}>"

    def plan(self, difference: float | str | None = None) -> Plan:
        """What it would take, and what blocks it. `difference` is a win rate to find, such as "55%"."""
        return Plan(self._connection.call("GET", f"{self._path}plan/", difference=difference))

    def open(self) -> "Round":
        """Freeze the draft and start the voting."""
        return self._step("open")

    def invite(
        self,
        places: int = 50,
        quota: int = 100,
        *,
        extensions: bool = False,
        completion_code: str | None = None,
        completion_url: str | None = None,
    ) -> Invitation:
        """A new link for `places` people, with `quota` votes each. `extensions` covers later ones too."""
        terms = {
            "places": places,
            "quota": quota,
            "extensions": extensions,
            "completion_code": completion_code,
            "completion_url": completion_url,
        }
        key = ascii((self.id, next(self._invited), terms)) if self._invited else None
        return Invitation(self._connection.call("POST", f"{self._path}invitations/", terms, key))

    def invitations(self) -> list[Invitation]:
        return list(map(Invitation, self._connection.listing(f"{self._path}invitations/")))

    def progress(self) -> Progress:
        return self._noted(self._connection.call("GET", f"{self._path}progress/"))

    def wait(self, timeout: float | None = None) -> Progress:
        """Until it has closed or, if it does not close by itself, until no battle can get another vote."""
        path = f"{self._path}progress/"
        return self._noted(
            self._connection.watch(path, lambda each: each.finished, self._in_words, timeout, LONGEST_PAUSE)
        )

    def close(self, timeout: float | None = None) -> "Round":
        """End the voting, and wait until the votes are weighed."""
        if self.state != "closed":
            self._step("close").wait(timeout)
        return self

    def release(self) -> "Round":
        """Make a private round public, and its unreleased models with it. That cannot be undone."""
        return self._step("release")

    def verdicts(self, model: str | None = None) -> list[Verdict]:
        """Each of its new models, or that one, against each opponent in each dimension."""
        verdicts = self._connection.call("GET", f"{self._path}verdicts/").verdicts
        chosen = [Verdict(each) for each in verdicts if model in (None, each.model)]
        if model is not None and not chosen:
            raise NotFoundError(f"{self.name} does not test {model!r}.")
        return chosen

    def download(self, folder: PathLike, timeout: float | None = None) -> Path:
        """Its results as a dump, public or not. Whoever reads a running round cannot vote in it."""
        path = Path(folder).resolve()
        try:
            transfers.earlier_dump(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            job = self._connection.finish(
                self._connection.call("GET", f"{self._path}dump/"), "Making the dump", timeout
            )
            transfers.download(self._connection, job, path)
        except OSError as error:
            if isinstance(error, TimeoutError):
                raise
            raise InputError(f"{folder}: cannot be written ({error.strerror}).") from None
        return Path(folder)

    def delete(self) -> None:
        """Only a draft can be deleted."""
        self._connection.call("DELETE", self._path)

    def _step(self, step: str) -> "Round":
        self.state = self._connection.call("POST", f"{self._path}{step}/").state
        return self

    def _noted(self, progress: Reply) -> Progress:
        self.state = progress.state
        return Progress(progress)

    def _in_words(self, progress: Reply) -> str:
        votes = f"{progress.votes_counted:,} of {progress.votes_wanted:,} votes"
        return " ".join([f"{self.name} is {progress.state}, with {votes}.", *progress.hindrances])
