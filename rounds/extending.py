"""What an extension takes from the round that it extends, whom its newcomers meet, and what it may not do."""

from django.db.models import QuerySet

from battles.models import Contestant, Round
from battles.models.rounds import PROTOCOL_FIELDS, SHARED_FIELDS
from battles.visibility import parts_of, public_parts, public_rounds
from rounds.protocol import protocol_of

_NOT_INHERITED = ("name", "description", "extends")


def extension_of(parent: Round) -> Round:
    """Unsaved, and with no name or models yet."""
    extension = Round(extends=parent, first_round=parent.first)
    for name in PROTOCOL_FIELDS:
        if name not in _NOT_INHERITED:
            setattr(extension, name, getattr(parent, name))
    return extension


def models_in(rounds: QuerySet[Round]) -> QuerySet[Contestant]:
    entries = Round.contestants.through.objects.filter(round__in=rounds)
    return Contestant.objects.filter(pk__in=entries.values("contestant"))


def earlier_parts(extension: Round) -> QuerySet[Round]:
    return parts_of(extension).exclude(pk=extension.pk)


def opponents_of(round_: Round) -> list[Contestant]:
    """By name. Empty where all the round's models meet each other."""
    if round_.baseline:
        return [round_.baseline]
    if round_.first_round is None:
        return []
    opponents: QuerySet[Contestant] = round_.opponents.all()
    if not opponents:
        parts = earlier_parts(round_)
        if round_.first_round.is_public:  # or it could never be released by itself
            parts = public_parts(round_).exclude(pk=round_.pk)
        opponents = models_in(parts)
    return sorted(opponents, key=lambda model: model.name)


def faults_of_extension(extension: Round) -> list[str]:
    first = extension.first
    faults = [
        f"An extension keeps the {name} of {first}."
        for name in SHARED_FIELDS
        if getattr(extension, name) != getattr(first, name)
    ]
    if set(extension.dimensions.all()) != set(first.dimensions.all()):
        faults.append(f"An extension keeps the dimensions of {first}.")
    earlier = set(models_in(earlier_parts(extension)))
    if repeated := [model.name for model in extension.contestants.all() if model in earlier]:
        faults.append(f"An extension lists only new models, and {first} has had {', '.join(repeated)}.")
    if strangers := [model.name for model in opponents_of(extension) if model not in earlier]:
        faults.append(
            f"An opponent or a baseline must be an earlier model of {first}: {', '.join(strangers)}."
        )
    if extension.baseline and set(extension.opponents.all()) - {extension.baseline}:
        faults.append(
            f'It has opponents and also the baseline {extension.baseline}. Set baseline = "" to drop that.'
        )
    if not faults and not extension.private and (secret := secret_told_by(extension)):
        faults.append(f"It must be private, as {secret}.")
    return faults


def secret_told_by(extension: Round) -> str | None:
    """What making it public would give away, as a clause."""
    first = extension.first_round
    if first is None:
        return None
    if not first.is_public:
        return f"it is filed under {first}, which is private"
    opponents = {model.name for model in opponents_of(extension)}
    if extension.opened_at:
        opponents = {model.name for model in protocol_of(extension).opponents}
    parts = earlier_parts(extension)
    secret = opponents - {model.name for model in models_in(parts.filter(pk__in=public_rounds()))}
    if part := parts.filter(contestants__name__in=secret).first():
        return f"it meets a model of {part}, which is private"
    return None
