import pytest
from django.core.management import CommandError

from battles.models import Prompt, Translation
from tests.support.builders import HTMX, Person, add_prompt, command, dumped, fill_pool
from tests.support.endpoint import MockEndpoint, chat
from tests.support.rounds import start_round
from voting.models import Vote

pytestmark = pytest.mark.django_db


def translate(tmp_path, text, *flags, language="de"):
    (tmp_path / f"{language}.csv").write_text(f"id,translation\nq,{text}\n")
    return command("import_translations", tmp_path / f"{language}.csv", "--set", "main", *flags)


@pytest.mark.parametrize(
    ("accepted", "shown"),
    [
        ("de-AT,de;q=0.9", "de"),
        ("pt-BR", "pt-br"),
        ("pt-PT", "pt"),
        ("en-GB,de;q=0.8", ""),
        ("ja", ""),
        ("\0;", ""),
    ],
)
def test_the_prompt_comes_in_the_devices_language_and_the_vote_records_it(tmp_path, accepted, shown):
    fill_pool(key="q")
    for language in ("de", "pt", "pt-br"):
        translate(tmp_path, f"Said in {language}.", language=language)
    person, headers = Person(), {"Accept-Language": accepted}
    page = person.look(headers=headers)
    assert "Question 0" in page.text
    assert (f"Said in {shown}." in page.text) if shown else ("Said in" not in page.text)
    person.client.post(page.action, {"choice": "tie", "translated": ""}, headers=headers | HTMX)
    assert Vote.objects.get().language == shown
    command("publish")
    assert dumped("prompts.jsonl")[0]["turns"] == ["Question 0"]


def test_a_vote_on_the_original_records_no_language(tmp_path):
    fill_pool(key="q")
    translate(tmp_path, "Eine Frage")
    person, headers = Person(), {"Accept-Language": "de"}
    form = {"choice": "tie", "translated": "", "original": "on"}
    person.client.post(person.look(headers=headers).action, form, headers=headers)
    assert Vote.objects.get().language == ""


def test_a_correction_outlasts_a_later_import(tmp_path, admin_client):
    fill_pool(key="q")
    translate(tmp_path, "Falsch", "--machine-made")
    admin_client.post(
        f"/admin/battles/translation/{Translation.objects.get().pk}/change/", {"turns": "Richtig"}
    )
    assert "0 added" in translate(tmp_path, "Falsch")
    assert Translation.objects.get(machine_made=False).html == ['<p dir="auto">Richtig</p>\n']


def test_translations_load_once_in_the_language_that_names_their_file(texts):
    command("import_prompts", texts / "question.jsonl", "--set", "mt")
    assert "9 added" in command("import_translations", texts / "translations/de.jsonl", "--set", "mt")
    assert "9 skipped" in command("import_translations", texts / "translations/de.jsonl", "--set", "mt")
    assert Prompt.objects.get(key="81").translations.get(language="de").turns[1].startswith("Auf Deutsch")
    with pytest.raises(CommandError, match=r"not a language tag.*the file's name.*--language"):
        command("import_translations", texts / "question.jsonl", "--set", "mt")


@pytest.mark.django_db(transaction=True)
def test_a_model_translates_prompts_and_criteria_once_and_voters_are_told(tmp_path):
    fill_pool()
    path = start_round(tmp_path)
    with MockEndpoint() as mock:
        mock.add_model("translator")
        mock.usual = lambda body: chat(f"訳: {body['messages'][-1]['content']}")
        assert "ja: 2 translated" in command("translate", "ja", "--model", "translator")
        assert "ja: 0 translated" in command("translate", "ja", "--model", "translator")
    page = Person().look(path, headers={"Accept-Language": "ja"}).text
    assert (
        "訳: Which has more clarity?" in page and "訳: Question 0" in page and "Machine translation" in page
    )


@pytest.mark.parametrize(
    ("accepted", "words", "page_tag"),
    [
        ("de-DE", "A ist besser", 'lang="de" dir="ltr"'),
        ("fr", "A est meilleure", 'lang="fr" dir="ltr"'),
        ("es-MX", "A es mejor", 'lang="es" dir="ltr"'),
        ("zh-CN", "A 更好", 'lang="zh-hans" dir="ltr"'),
        ("ar", "الإجابة A أفضل", 'lang="ar" dir="rtl"'),
        ("nl", "A is better", 'lang="en" dir="ltr"'),
    ],
)
def test_the_voting_page_is_translated_and_the_leaderboard_is_not(accepted, words, page_tag):
    fill_pool()
    person, headers = Person(), {"Accept-Language": accepted}
    page = person.look(headers=headers).text
    assert words in page and page_tag in page
    assert 'lang="en"' in person.client.get("/leaderboard/", headers=headers).text


def test_the_switch_chooses_the_prompts_language_too(tmp_path):
    fill_pool(key="q")
    for language in ("de", "pt-br"):
        translate(tmp_path, f"Said in {language}.", language=language)
    person, headers = Person(), {"Accept-Language": "pt-BR"}
    person.client.get("/?lang=de")
    assert "Said in de." in person.look(headers=headers).text
    person.client.get("/?lang=en")
    assert "Said in" not in person.look(headers=headers).text


def test_a_voters_own_question_cannot_be_read_through_a_translation(admin_client):
    prompt = add_prompt("My private question", origin="ad_hoc")
    address = f"/admin/battles/translation/add/?prompt={prompt.pk}"
    assert "private" not in admin_client.get(address).text
    admin_client.post(address, {"prompt": prompt.pk, "language": "de", "turns": "Eine Frage"})
    assert not Translation.objects.exists()


def test_translations_for_a_mistyped_set_say_so(tmp_path):
    with pytest.raises(CommandError, match="no prompt set named 'main'"):
        translate(tmp_path, "Eine Frage")
