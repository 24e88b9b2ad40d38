from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import django.conf
import polib
from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import to_locale

from infra.catalogues import DIRECTION_HEADER, ENGLISH_PLURALS, NAME_HEADER, TAG, own_name, tag_of

DJANGOS_LOCALE_DIR = Path(django.conf.__file__).with_name("locale")


class Command(BaseCommand):
    help = "Write a language's .po file into the data folder, or add the sentences that it still lacks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("language", help="a language tag, such as nl or pt-br")

    def handle(self, *args: Any, language: str, **options: Any) -> None:
        tag = tag_of(language)
        if not TAG.fullmatch(tag):
            raise CommandError(f"{language!r} is not a language tag, such as nl or pt-br.")
        path = settings.OWN_LANGUAGES_DIR / f"{tag}.po"
        messages = polib.pofile(path.read_text("utf-8-sig"), wrapwidth=0) if path.exists() else _empty(tag)
        forms = int(messages.metadata.get("Plural-Forms", ENGLISH_PLURALS).partition(";")[0].split("=")[1])
        present = {entry.msgid_with_context for entry in messages if not entry.obsolete}
        # Every shipped catalogue has all the sentences.
        for entry in polib.pofile(settings.SHIPPED_LOCALE_DIR / "fr" / "LC_MESSAGES" / "django.po"):
            if entry.msgid_with_context not in present:
                entry.msgstr = ""
                entry.msgstr_plural = dict.fromkeys(range(forms), "") if entry.msgid_plural else {}
                messages.append(entry)
        path.parent.mkdir(exist_ok=True)
        path.write_text(str(messages), "utf-8")
        empty = len(messages.untranslated_entries())
        self.stdout.write(f"{path} has {empty:,} sentences to fill in. Restart the arena to use it.")


def _empty(tag: str) -> polib.POFile:
    messages = polib.POFile(wrapwidth=0)
    messages.metadata = {
        "Language": to_locale(tag),
        "Content-Type": "text/plain; charset=UTF-8",
        "Plural-Forms": _plural_rule(tag),
        NAME_HEADER: own_name(tag),
        DIRECTION_HEADER: "rtl" if tag.partition("-")[0] in settings.LANGUAGES_BIDI else "ltr",
    }
    return messages


def _plural_rule(tag: str) -> str:
    for locale in (to_locale(tag), tag.partition("-")[0]):
        path = DJANGOS_LOCALE_DIR / locale / "LC_MESSAGES" / "django.mo"
        if path.exists():
            return polib.mofile(str(path)).metadata.get("Plural-Forms", ENGLISH_PLURALS)
    return ENGLISH_PLURALS
