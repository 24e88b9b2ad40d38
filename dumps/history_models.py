"""The models that an import's battles name. New ones are stored only when the import is shown."""

from battles.importing.names import Names
from battles.models import Contestant
from battles.pool import record_entry
from battles.tokens import new_token
from battles.visibility import unreleased_names
from humaneval_ratings.errors import InputError, quoted
from humaneval_ratings.spellings import plain_form
from infra.database import delete_row
from infra.turns import turn


class NamedModels:
    def __init__(self) -> None:
        self._unreleased = _unreleased()
        self._known = Names(Contestant, Contestant.named)
        self._by_given_name: dict[str, Contestant] = {}
        self.respelled: dict[str, str] = {}
        self._new: list[Contestant] = []

    def named(self, given: str) -> Contestant:
        _refuse_if_unreleased(given, self._unreleased)
        model = self._known.get(given)
        if model.name != given:
            self.respelled[given] = model.name
        return model

    def in_a_battle(self, given: str) -> Contestant:
        """A new one is unsaved, but has the id that it will be stored under."""
        if given not in self._by_given_name:
            model = self._by_given_name[given] = self.named(given)
            if model.pk is None:
                model.pk = _reserve_id()
                self._new.append(model)
        return self._by_given_name[given]

    def count_with_the_arenas(self) -> int:
        entered = Contestant.objects.exclude(entered_at=None).values_list("pk", flat=True)
        return len({*entered, *self._ids()})

    def enter(self) -> None:
        """Put them on the record, unless a name has come to mean something else since it was read."""
        list(Contestant.objects.filter(pk__in=self._ids()).order_by("pk").select_for_update(no_key=True))
        unreleased = _unreleased()
        known = Names(Contestant)
        new_ids = {model.pk for model in self._new}
        for given, model in self._by_given_name.items():
            _refuse_if_unreleased(given, unreleased)
            now = known.get(given)
            if model.pk in new_ids:
                # An import of outputs may be about to show it.
                unchanged = now.pk is None and not Contestant._base_manager.filter(name=model.name).exists()
            else:
                unchanged = (now.pk, now.name) == (model.pk, model.name)
            if not unchanged:
                raise InputError(f"The model {quoted(given)} was added or changed just now. Import again.")
        Contestant.objects.bulk_create(self._new)
        record_entry(self._ids())

    def _ids(self) -> set[int]:
        return {model.pk for model in self._by_given_name.values()}


def _unreleased() -> set[str]:
    return set(map(plain_form, unreleased_names()))


def _refuse_if_unreleased(given: str, unreleased: set[str]) -> None:
    if plain_form(given) in unreleased:
        raise InputError(
            f"{quoted(given)} is a name of an unreleased model here, and the next dump would publish it. "
            "Release that model first, or give this one another name in the files."
        )


def _reserve_id() -> int:
    """Neither database gives an id twice. Django's own delete would search all history for the row's uses."""
    with turn():
        (passing,) = Contestant.objects.bulk_create([Contestant(name=new_token())])
        delete_row(Contestant, passing.pk)
    return passing.pk
