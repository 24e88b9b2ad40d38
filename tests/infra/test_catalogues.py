import ast
import re

import polib
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils.translation import templatize

from infra.catalogues import compile_folder
from tests.support.builders import command
from tests.support.site import CHECKOUT

APPS = ("arena", "battles", "dumps", "infra", "ratings", "rounds", "voting")
STRING = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
MARKED = re.compile(
    rf"\b(?:_|n?gettext(?:_lazy|_noop)?|n?pgettext(?:_lazy)?(?=\(\s*{STRING},))\((?:(?<=pgettext\()\s*{STRING},|(?<=pgettext_lazy\()\s*{STRING},)?((?:\s*{STRING})+)\s*[,)]"
)
SHIPPED = sorted((CHECKOUT / "voting/locale").glob("*/LC_MESSAGES/django.po"))


def entry(english, own):
    return f'msgid "{english}"\nmsgstr "{own}"\n\n'


def translations(entries):
    return {each.msgid_with_context: (each.msgstr or "", each.msgstr_plural) for each in entries}


def test_every_marked_string_is_translated_and_compiled_in_every_shipped_language():
    sources = [templatize(path.read_text()) for path in (CHECKOUT / "templates").rglob("*.html")]
    sources += [path.read_text() for app in APPS for path in (CHECKOUT / app).rglob("*.py")]
    marked = {ast.literal_eval(f"({found})") for found in MARKED.findall("\n".join(sources))}
    assert len(marked) > 900 and len(SHIPPED) == 5
    for path in SHIPPED:
        done = polib.pofile(str(path)).translated_entries()
        assert marked - {each.msgid for each in done} == set(), path
        assert translations(polib.mofile(str(path.with_suffix(".mo")))) == translations(done), path
        for each in done:
            tags = sorted(re.findall("<[^>]*>", each.msgid))
            for text in each.msgstr_plural.values() or [each.msgstr]:
                assert sorted(re.findall("<[^>]*>", text)) == tags, text
                assert text.count('"') <= each.msgid.count('"'), text  # it may stand in an attribute


def test_a_file_in_the_data_folder_adds_a_language_or_corrects_one_without_gettext(site):
    folder = site.folder / "data/languages"
    folder.mkdir(parents=True)
    header = entry("", r"X-Language-Name: Divehi\nX-Direction: rtl\n")
    (folder / "dv.po").write_text(header + entry("Vote", "ވޯޓު"), "utf-8")
    (folder / "fr.po").write_text(entry("Rounds", "Tournois"), "utf-8")
    site.env |= {"ARENA_LANGUAGE": "dv", "PATH": ""}
    with site.migrated().serving_pages():
        page = site.get("/").decode()
        assert '<html lang="dv" dir="rtl">' in page and "ވޯޓު" in page and "Divehi" in page
        site.headers = {"Accept-Language": "fr"}
        page = site.get("/").decode()
        assert "Tournois" in page and "Classement" in page


@pytest.mark.parametrize(
    ("name", "content", "hint"),
    [
        ("dutch language.po", "", "as in nl.po"),
        ("nl.po", "msgid broken\nnonsense", "line"),
        ("nl.po", entry("For %(name)s", "Voor %(naam)s"), r"%\(naam\)s"),
        ("nl.po", entry("For %(name)s", "100% voor %(name)s"), "percent sign"),
        ("nl.po", entry("Under {licence}", "Onder {licentie}"), "{licentie}"),
        ("nl.po", entry("", r"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"), "Plural-Forms"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_a_hint(tmp_path, name, content, hint):
    (tmp_path / name).write_text(content)
    with pytest.raises(ImproperlyConfigured, match=hint):
        compile_folder(tmp_path, tmp_path / "compiled")


def test_adding_a_language_again_keeps_what_was_translated(settings, tmp_path):
    settings.OWN_LANGUAGES_DIR = tmp_path
    command("add_language", "nl")
    assert compile_folder(tmp_path, tmp_path / "compiled") == []
    (tmp_path / "nl.po").write_text(entry("Vote", "Stem"))
    command("add_language", "nl")
    messages = polib.pofile(str(tmp_path / "nl.po"))
    assert [each.msgstr for each in messages.translated_entries()] == ["Stem"]
    assert len(messages) == len(polib.pofile(str(SHIPPED[0])))
