import pytest
from django.core.management import CommandError

from battles.importing.media import MediaImport
from battles.importing.pending import OutputOptions
from battles.importing.prompts import PromptImport, PromptOptions
from battles.models import Category, Contestant, GenerationSettings, Output, Prompt
from humaneval_ratings.errors import InputError
from tests.support.builders import add_output, add_prompt, command
from tests.support.media import picture, recording, write_files

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def stored(settings, tmp_path):
    """Lists the files in the store."""
    store = {**settings.STORAGES["default"], "OPTIONS": {"location": tmp_path / "store"}}
    settings.STORAGES = {**settings.STORAGES, "default": store}
    return lambda: [path for path in (tmp_path / "store").rglob("*") if path.is_file()]


@pytest.fixture
def folder(tmp_path):
    files = {"prompts.csv": b"id,prompt\n1,A cat\n", "1/one.png": picture(), "1/two-1.5.JPG": picture("blue")}
    folder = write_files(tmp_path / "pictures", files)
    command("import_prompts", folder / "prompts.csv", "--set", "pics")
    return folder


def load(folder, *flags):
    return command("import_outputs", folder, "--set", "pics", *flags)


def load_prompts(folder, table, *flags):
    write_files(folder, {"table.csv": table.encode(), "in/a.png": picture(), "b.png": picture("blue")})
    return command("import_prompts", folder / "table.csv", "--set", "seeing", *flags)


def test_a_folder_loads_once_and_gives_its_category_a_modality(folder, stored):
    write_files(folder, {"1/.DS_Store": b"x", "1/Thumbs.db": b"x", "1/one.json": b"{}", "1/none.png": b""})
    assert "4 rows read, 2 added, 2 skipped" in load(folder)
    assert "Skipped 2 already stored: 1/one.png, 1/two-1.5.JPG" in load(folder)
    rows = Output.objects.order_by("id").values_list("contestant__name", "turns", "length")
    assert list(rows) == [("one", [], None), ("two-1.5", [], None)]
    assert (Prompt.objects.get().category.modality, len(stored())) == ("image", 2)


def test_a_dry_run_stores_nothing(folder, stored):
    assert "2 added" in load(folder, "--dry-run")
    assert (Output.objects.count(), Category.objects.get().modality, stored()) == (0, "text", [])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("1/z.png", b"not a picture", r"z\.png: the picture cannot be decoded"),
        ("1/z.heic", b"x", "must end in one of"),
        ("1/z.wav", b"x", "a category holds one kind"),
        ("1/one.webp", picture("green"), "earlier in this import"),
        ("1/z/deep.png", b"x", "one level too deep"),
        ("9/one.png", b"x", "has no prompt '9'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bad_file_is_named_and_nothing_is_stored(folder, stored, name, content, cause):
    with pytest.raises(CommandError, match=cause):
        load(write_files(folder, {name: content}))
    assert (Output.objects.count(), Contestant.objects.count(), stored()) == (0, 0, [])


def test_an_oversized_file_is_refused(folder):
    with (folder / "1/big.png").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(CommandError, match=r"big\.png: .* the limit is 50 MB"):
        load(folder)


def test_an_import_that_loses_a_race_takes_its_files_back(folder, stored):
    slower = MediaImport([folder], OutputOptions("pics"))
    load(folder)
    with pytest.raises(InputError, match="Nothing was stored"):
        slower.save()
    assert len(stored()) == 2


def test_a_changed_file_needs_replace_or_other_settings(folder):
    load(folder)
    write_files(folder, {"1/one.png": picture("green")})
    with pytest.raises(CommandError, match="Use --replace"):
        load(folder)
    GenerationSettings.objects.create(name="slow")
    assert "2 added" in load(folder, "--settings", "slow")
    assert "1 of those added replace" in load(folder, "--replace")
    assert Output.objects.filter(status="ready").count() == 4


def test_a_file_that_was_taken_down_does_not_come_back(folder):
    load(folder)
    Output.objects.update(status="taken_down", media=None)
    assert "Skipped 2 taken down" in load(folder, "--replace")


def test_the_advice_for_a_category_with_text_outputs_works(folder):
    add_output(add_prompt(category="prose"), "writer", "Words")
    Prompt.objects.update(category=Category.objects.get(name="prose"))
    with pytest.raises(CommandError, match=r"'prose' has text outputs.*--category NAME --replace"):
        load(folder)
    command("import_prompts", folder / "prompts.csv", "--set", "pics", "--category", "art", "--replace")
    load(folder)
    kinds = Prompt.objects.values_list("category__name", "category__modality")
    assert dict(kinds) == {"prose": "text", "art": "image"}


def test_the_default_category_stays_open_to_text(folder):
    add_prompt()
    assert "Prompts moved to the category general image" in load(folder)
    kinds = Prompt.objects.values_list("category__name", "category__modality")
    assert dict(kinds) == {"general": "text", "general image": "image"}


def test_the_same_words_about_another_file_are_another_prompt(tmp_path, stored):
    recording(tmp_path / "c.wav", "sine=d=0.2")
    table = "Prompt,Image,Audio\nWhat?,in\\a.png,\nWhat?, b.png ,\nWhat?,,c.wav\nWhat?,,\n"
    assert "4 added" in load_prompts(tmp_path, table)
    assert "0 added" in load_prompts(tmp_path, table)
    kinds = [prompt.attachment and prompt.attachment["modality"] for prompt in Prompt.objects.order_by("id")]
    assert (kinds, len(stored())) == (["image", "image", "audio", None], 3)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../outside.png", "must be in the table's folder"),
        ("{outside}", "must be in the table's folder"),
        ("link.png", "must be in the table's folder"),
        ("https://example.org/a.png", "addresses are not fetched"),
        ("absent.png", "no such file"),
        ("x" * 300 + ".png", "cannot be read|no such file"),
        ("film.mp4", "no video"),
    ],
)
def test_a_prompt_can_name_only_a_file_in_its_folder(tmp_path, stored, name, cause):
    outside = write_files(tmp_path, {"outside.png": picture(), "table/film.mp4": b"x"}) / "outside.png"
    (tmp_path / "table/link.png").symlink_to(outside)
    with pytest.raises(CommandError, match=f"line 3: .*({cause})"):
        load_prompts(tmp_path / "table", f"prompt,attachment\nA,b.png\nB,{name.format(outside=outside)}\n")
    assert (Prompt.objects.count(), stored()) == (0, [])


def test_an_uploaded_table_cannot_name_a_file(tmp_path):
    write_files(tmp_path, {"table.csv": b"prompt,image\nWhat?,a.png\n", "a.png": picture()})
    with pytest.raises(InputError, match="an upload brings no files"):
        PromptImport(tmp_path / "table.csv", PromptOptions("seeing"))
