"""Who may see which rounds, models, outputs and dimensions. Every page, export and message starts here.

`voting.visibility` does the same for votes, invitations and reports. A user of None is the command line.
"""

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from battles.aliases import usual_aliases
from battles.models import (
    Contestant,
    Dimension,
    GenerationFailure,
    GenerationJob,
    Output,
    Prompt,
    Round,
    Translation,
)
from battles.models.staged import up_to_date


def sees_everything(user: User | None) -> bool:
    return user is None or user.is_superuser


def own_rounds() -> QuerySet[Round]:
    """The site's own, drafts included. The others only name imported history."""
    return Round.objects.filter(source="")


def opened_rounds() -> QuerySet[Round]:
    return Round.objects.filter(opened_at__isnull=False)


def public_rounds() -> QuerySet[Round]:
    """`Round.is_public` says the same of one row."""
    return opened_rounds().filter(Q(private=False) | Q(released_at__isnull=False))


def running_rounds() -> QuerySet[Round]:
    """Those whose protocol is public, and whose results are not yet."""
    return public_rounds().exclude(state=Round.State.CLOSED)


def finished_rounds() -> QuerySet[Round]:
    """Those whose battles, votes and texts may be published. An extension waits for its first round."""
    closed = Round.State.CLOSED
    return public_rounds().filter(Q(first_round=None) | Q(first_round__state=closed), state=closed)


def unreleased_rounds() -> QuerySet[Round]:
    return opened_rounds().filter(private=True, released_at=None)


def parts_of(round_: Round) -> QuerySet[Round]:
    """Its first round and all the extensions of that, as far as they have opened. Some may be private."""
    first = round_.first_round_id or round_.pk
    return opened_rounds().filter(Q(pk=first) | Q(first_round=first)).order_by("opened_at", "id")


def public_parts(round_: Round) -> QuerySet[Round]:
    return parts_of(round_).filter(pk__in=public_rounds())


def unreleased_extensions(round_: Round) -> int:
    """All that the public learns of them, as showing the best of many secret variants games a board."""
    return parts_of(round_).filter(pk__in=unreleased_rounds()).count()


def organised_by(user: User | None) -> QuerySet[Round]:
    if sees_everything(user):
        return own_rounds()
    return with_organiser(user.pk if user else None)


def with_organiser(user_id: int | None) -> QuerySet[Round]:
    """An extension's organisers are those of its first round."""
    theirs = Round.organisers.through.objects.filter(user__pk__in=[user_id]).values("round")
    return own_rounds().filter(Q(pk__in=theirs) | Q(first_round__in=theirs))


def hidden_rounds(user: User | None) -> QuerySet[Round]:
    """Other people's drafts and private rounds."""
    if sees_everything(user):
        return Round.objects.none()
    return _others_rounds(user).exclude(pk__in=public_rounds())


def _others_rounds(user: User | None) -> QuerySet[Round]:
    return own_rounds().exclude(pk__in=organised_by(user))


def released_models() -> QuerySet[Contestant]:
    """Those that may be named to any voter."""
    return Contestant.objects.filter(unreleased=False)


def public_models() -> QuerySet[Contestant]:
    """Those that public pages name. Playing in a private round or a gold task does not enter a model."""
    return released_models().filter(entered_at__isnull=False)


def _unreleased_models() -> QuerySet[Contestant]:
    """With those that are being deleted, whose failed calls still name them."""
    return Contestant._base_manager.filter(unreleased=True)


def unreleased_names() -> set[str]:
    """What no dump may call a model, casefolded."""
    names = set()
    for model in _unreleased_models():
        # A family's names, such as GPT-4, are filled in for every model of it and give none away.
        family = usual_aliases(f"{model.name} {model.api_name}").splitlines()
        names |= {alias.casefold() for alias in model.listed_aliases if alias not in family}
    names -= {model.name.casefold() for model in public_models()}
    return names | {model.name.casefold() for model in _unreleased_models()}


def hidden_models(user: User | None) -> QuerySet[Contestant]:
    """An unreleased model that is in a round is known only to that round's organisers, and to its owner."""
    if sees_everything(user):
        return Contestant.objects.none()
    claimed = _unreleased_models().filter(Q(rounds__isnull=False) | Q(owned=True))
    return claimed.exclude(rounds__in=organised_by(user)).exclude(owner=user)


def models_for(user: User | None) -> QuerySet[Contestant]:
    return Contestant.objects.exclude(pk__in=hidden_models(user))


def outputs_for(user: User | None) -> QuerySet[Output]:
    """Answers to voters' own prompts and to gold tasks are in no one's lists."""
    curated = up_to_date(Output.objects.filter(prompt__origin=Prompt.Origin.CURATED))
    return curated.exclude(contestant__in=hidden_models(user))


def generation_jobs_for(user: User | None) -> QuerySet[GenerationJob]:
    """A job's figures and report cover all of its models, so one hidden model hides the job."""
    return GenerationJob.objects.exclude(contestants__in=hidden_models(user))


def failed_calls_for(user: User | None) -> QuerySet[GenerationFailure]:
    return GenerationFailure.objects.exclude(contestant__in=hidden_models(user))


def hidden_dimensions(user: User | None) -> QuerySet[Dimension]:
    """Those that only hidden rounds use."""
    hidden = hidden_rounds(user)
    known = own_rounds().exclude(pk__in=hidden)
    return Dimension.objects.filter(rounds__in=hidden).exclude(rounds__in=known)


def dimensions_for(user: User | None) -> QuerySet[Dimension]:
    return Dimension.objects.exclude(pk__in=hidden_dimensions(user))


def changeable_dimensions(user: User | None) -> QuerySet[Dimension]:
    """Their own, until someone else's round uses them. One with no known maker goes with its rounds."""
    if sees_everything(user):
        return Dimension.objects.all()
    made = Q(made_by=user)
    inherited = Q(made_by=None, pk__in=organised_by(user).values("dimensions"))
    return Dimension.objects.filter(made | inherited).exclude(rounds__in=_others_rounds(user))


def translations_for(user: User | None) -> QuerySet[Translation]:
    shown = Q(prompt=None) | Exists(Prompt.objects.filter(pk=OuterRef("prompt")))  # it may be being deleted
    return up_to_date(Translation.objects.filter(shown)).exclude(dimension__in=hidden_dimensions(user))
