from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone

from tests.support.builders import Person, fill_pool
from voting.models import Vote

pytestmark = pytest.mark.django_db


def signed_in_through_a_removed_backend(person):
    session = person.client.session
    session["_auth_user_backend"] = "django.contrib.auth.backends.ModelBackend"
    session.save()


ENDINGS = {
    "signing out": lambda person: Session.objects.all().delete(),
    "expiry": lambda person: Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1)),
    "a new password": lambda person: User.objects.update(password="another"),
    "deactivation": lambda person: User.objects.update(is_active=False),
    "a changed session": lambda person: Session.objects.update(session_data="e30:forged:signature"),
    "a removed backend": signed_in_through_a_removed_backend,
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_session_that_has_ended_casts_no_vote(ending):
    fill_pool(prompts=2)
    person = Person()
    person.vote()
    page = person.look()
    ENDINGS[ending](person)
    assert person.answer(page, "left")["HX-Redirect"].startswith("/accounts/login/")
    assert Vote.objects.count() == 1


def test_a_session_outlives_a_rotation_of_the_secret_key(settings):
    fill_pool(prompts=2)
    person = Person()
    page = person.look()
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "a new key", [settings.SECRET_KEY]
    person.answer(page, "left")
    assert Vote.objects.get().showing.voter == person.voter
