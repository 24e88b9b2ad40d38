from datetime import date
from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from battles.models import Contestant
from battles.models.cards import CARD_FIELDS
from tests.support.builders import command

pytestmark = pytest.mark.django_db

HEADER = "model,size,context_length,release_date,open_weights,input_price,output_price,link,description\n"
CLEAN = HEADER + "Heron 1,7500000000,128000,2030-01-15,yes,0.5,0,https://example.org/h,Small\n"
CARD = (7_500_000_000, 128_000, date(2030, 1, 15), True, Decimal("0.5"), 0, "https://example.org/h", "Small")


@pytest.fixture
def load(tmp_path):
    Contestant.objects.bulk_create([Contestant(name="Heron 1"), Contestant(name="Ibis")])

    def load(table, *options):
        (tmp_path / "cards.csv").write_text(table, "utf-8")
        return command("import_cards", tmp_path / "cards.csv", *options)

    return load


def card(name="Heron 1"):
    return Contestant.objects.values_list(*CARD_FIELDS).get(name=name)


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        HEADER + "heron-1,7.5B,128k,15 January 2030,Open,$0.50,free,https://example.org/h,Small\n",
        "Our models\n\nName;Parameters (B);Context window;Released;Weights;Input;Output;URL;Summary\n"
        "Heron 1;7,5;128.000;15.01.2030;oui;0,50;0;https://example.org/h;Small\n;;;;;;;;\n",
    ],
)
def test_a_table_as_people_type_it_gives_the_same_card(load, table):
    load(table)
    assert card() == CARD


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("size", "7", "write the unit too"),
        ("size", "8x7B", "write one number"),
        ("context", "128", "may mean thousands"),
        ("input", "0.000002", "price of one token"),
        ("input", "2 €", "prices in USD"),
        ("input (per 1K tokens)", "2", "per million tokens"),
        ("input", '"1,875"', "thousands or decimals"),
        ("input", "-1", "below 0"),
        ("weights", "partly", "neither yes nor no"),
        ("link", "javascript:alert(1)", "starts with https://"),
    ],
)
def test_a_doubtful_cell_is_refused_with_its_cause_and_nothing_is_stored(load, column, cell, cause):
    with pytest.raises(CommandError, match=f"line 3.*{cause}"):
        load(f"model,description,{column}\nIbis,Fine,\nHeron 1,Fine,{cell}\n")
    assert not Contestant.objects.exclude(description="").exists()


def test_an_import_makes_no_model_and_erases_nothing(load):
    assert "Nothing was stored" in load(CLEAN, "--dry-run") and card()[0] is None
    load(CLEAN)
    table = "model,size,context,colour\nHeron 1,n/a,,red\nIbis,1B,,\nStork,2B,,\n"
    with pytest.raises(CommandError, match=r"no model .Stork"):
        load(table)
    assert "colour" in load(table, "--skip-unknown")
    assert (card(), card("Ibis")[0], Contestant.objects.count()) == (CARD, 10**9, 2)


def test_the_admin_previews_then_imports_and_edits_a_card(load, admin_client):
    for button, size in (("preview", None), ("save", CARD[0])):
        form = {"file": SimpleUploadedFile("cards.csv", CLEAN.encode()), button: "1"}
        assert "7,500,000,000" in admin_client.post("/admin/battles/contestant/import/", form).text
        assert card()[0] == size
    address = f"/admin/battles/contestant/{Contestant.objects.get(name='Heron 1').pk}/change/"
    form = admin_client.get(address).context["adminform"].form
    shown = {field.name: field.value() for field in form if field.value() is not None}
    assert admin_client.post(address, shown | {"size": "8B"}).status_code == 302
    assert card() == (8 * 10**9, *CARD[1:])
