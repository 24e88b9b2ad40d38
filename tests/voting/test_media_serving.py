import re

import pytest
from django.test import Client

from battles.media import media_output, store_media
from battles.models import Category, Contestant, Output, Prompt
from tests.support.builders import MODELS, Person, add_prompt
from tests.support.media import picture

pytestmark = pytest.mark.django_db


@pytest.fixture
def person():
    Category.objects.create(name="general", modality="image")
    prompt = add_prompt(attachment=store_media(picture("white"), "image", for_prompt=True).as_json())
    for model, data in zip(MODELS, [picture(size=(90, 30)), picture("blue", (64, 32), "JPEG")], strict=False):
        media_output(prompt, Contestant.objects.create(name=model), data).save()
    return Person()


def addresses(person):
    """Of the prompt, the left and the right."""
    return re.findall(r'<img\s+src="(/vote/[^"]+)"', person.look().text)


def test_both_sides_have_one_frame_one_length_and_the_same_headers(person):
    assert re.findall(r'width="(\d+)"\s+height="(\d+)"', person.look().text)[-2:] == [("1536", "768")] * 2
    left, right = (person.client.get(address) for address in addresses(person)[1:])
    assert {**left.headers, "Expires": ""} == {**right.headers, "Expires": ""}
    assert not {"ETag", "Last-Modified", "Content-Disposition"} & set(left.headers)
    bodies = {left.getvalue(), right.getvalue()}
    assert [len(body) for body in bodies] == [int(left["Content-Length"])] * 2


def test_an_address_works_only_for_the_voter_of_its_showing(person):
    other, mine = Person("other"), addresses(person)
    assert not set(mine) & set(addresses(other))
    assert {client.get(each).status_code for each in mine for client in (other.client, Client())} == {404}


def test_ranges_are_parts_of_the_whole_file(person):
    for address in addresses(person):
        whole = person.client.get(address).getvalue()
        size = len(whole)
        parts = {"0-": (0, size), "5-9": (5, 10), "-3": (size - 3, size), "-99999999": (0, size)}
        parts |= {f"{size - 12}-{size - 5}": (size - 12, size - 4), "9-99999999": (9, size)}
        for asked, (start, stop) in parts.items():
            response = person.client.get(address, headers={"Range": f"bytes={asked}"})
            assert (response.status_code, response.getvalue()) == (206, whole[start:stop])
            assert response["Content-Range"] == f"bytes {start}-{stop - 1}/{size}"
            assert response["Content-Length"] == str(stop - start)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Range": "bytes=99999999-"}, 416),
        ({"Range": "bytes=-0"}, 416),
        ({"Range": "bytes=9-2"}, 200),
        ({"Range": "bytes=0-1,5-6"}, 200),
        ({"Range": "bytes=" + "9" * 5000 + "-"}, 200),
        ({"Range": "bytes=0-1", "If-Range": '"older"'}, 200),
    ],
)
def test_a_range_that_cannot_be_met_is_refused_or_ignored(person, headers, status):
    assert person.client.get(addresses(person)[1], headers=headers).status_code == status


@pytest.mark.parametrize(("table", "statuses"), [(Output, [200, 404, 404]), (Prompt, [404, 404, 404])])
def test_what_was_taken_down_is_never_served(person, table, statuses):
    page, known = person.look(), addresses(person)
    person.answer(page, "left")
    table.objects.update(status="taken_down")
    assert [person.client.get(address).status_code for address in known] == statuses
    again = person.look(page.action).text
    assert "This has been taken down" in again and known[1] not in again
