"""What voters agree to, and asking again when it changes."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from infra.staff_texts import in_readers_language
from voting.models import Agreement, ConsentText, Voter
from voting.voters import record_consent


class ConsentOutdatedError(Exception):
    """The voter has to agree to a new text first."""


@dataclass(frozen=True)
class Terms:
    """As one person read them. `text` is None for the arena's own words."""

    text: ConsentText | None
    words: str


def text_in_force() -> ConsentText | None:
    return in_readers_language(ConsentText.objects.filter(replaced_at=None).order_by("id"))


@transaction.atomic
def agree(user: User, terms: Terms) -> Voter:
    """Agreeing twice to the same words is recorded once."""
    voter = record_consent(user)
    Voter.objects.filter(pk=voter.pk).update(must_consent=False)
    last = voter.agreements.order_by("id").last()
    if last is None or Terms(last.text, last.words) != terms:
        voter.agreements.create(text=terms.text, words=terms.words)
    return voter


def put_in_force(text: ConsentText) -> int:
    """Save an unsaved text, in the place of its language's last. Returns how many will be asked again.

    A translation into a further language asks no one again.
    """
    with transaction.atomic():
        in_force = ConsentText.objects.filter(replaced_at=None)
        in_force.filter(language=text.language).update(replaced_at=timezone.now())
        text.save()
        last = Agreement.objects.filter(voter=OuterRef("pk")).order_by("-id").values("text")[:1]
        voters = Voter.objects.filter(user__isnull=False, must_consent=False)
        up_to_date = voters.alias(last=Subquery(last)).filter(last__in=in_force)
        return voters.exclude(pk__in=up_to_date).update(must_consent=True)
