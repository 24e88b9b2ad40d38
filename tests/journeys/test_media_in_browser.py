import pytest
from playwright.sync_api import expect

from tests.journeys import loop
from tests.support.media import recording
from tests.support.samples import PAINTERS, write_pictures
from tests.support.site import Site

MODELS = set(PAINTERS)


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("arena")).migrated()
    with site.serving_pages():
        yield site


def load(arena, folder, *flags):
    arena.python(
        "Prompt.objects.update(status='retired'); GenerationSettings.objects.get_or_create(name='s')"
    )
    name = folder.name
    arena.command("import_prompts", folder / "prompts.csv", "--set", name, "--category", name, "--approve")
    arena.command("import_outputs", folder, "--set", name, *flags)


def test_four_image_models_are_judged_and_only_their_pictures_differ(arena, page, tmp_path):
    load(arena, write_pictures(tmp_path / "images"))
    loop.sign_up(page, arena, "viewer")
    arena.python("Voter.objects.update(window_waived=True)")
    judged, errors = set(), []
    page.on("console", lambda message: errors.append(message.text))
    for _ in range(4):
        expect(page.locator(".pair:not(.loading) img")).to_have_count(2)
        pictures = page.locator(".enlarge img").all()
        sizes = [
            each.evaluate("i => [i.naturalWidth, i.naturalHeight, i.width, i.height]") for each in pictures
        ]
        assert sizes[0] == sizes[1] and sizes[0][:2] == [1536, 1536]
        sent = [page.request.get(arena.url + each.get_attribute("src")) for each in pictures]
        left, right = ({**each.headers, "date": "", "expires": ""} for each in sent)
        assert left == right
        left, right = (each.body() for each in sent)
        assert left != right and len(left) == len(right)
        assert left.partition(b"\xff\xda")[0] == right.partition(b"\xff\xda")[0]  # all before the pixels
        assert not [model for model in MODELS if model in page.content()]

        pictures[0].click()
        expect(page.get_by_role("dialog", name="Answer A").locator("img")).to_have_js_property("width", 1536)
        loop.press(page, "a")  # no vote is cast from inside the zoom
        page.get_by_role("button", name="Other answer").click()
        expect(page.get_by_role("dialog", name="Answer B")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator(".choices")).to_be_visible()
        judged.update(loop.vote_by_keyboard(page, "b"))
    assert (judged, errors) == (MODELS, [])
    arena.command("publish")
    assert len(arena.get("/downloads/latest/votes.jsonl").splitlines()) == 4


def test_padded_video_and_a_prompts_sound_play_and_seek_one_at_a_time(arena, page, tmp_path):
    folder = tmp_path / "films"
    recording(folder / "1/one.webm", "color=d=1:s=64x64")
    recording(folder / "1/two.mp4", "testsrc=d=1:s=160x90", "sine=d=1")
    recording(folder / "tune.mp3", "sine=d=1")
    (folder / "prompts.csv").write_text("id,prompt,audio\n1,Film this tune,tune.mp3\n")
    load(arena, folder, "--settings", "s")
    loop.sign_up(page, arena, "watcher")
    players = page.locator("audio, video")
    expect(players).to_have_count(3)
    for player in players.all():
        player.evaluate("player => { player.loop = true; player.currentTime = 0.5; return player.play() }")
        assert player.evaluate("player => player.seekable.end(0)") == pytest.approx(1, abs=0.2)
    assert players.evaluate_all("all => all.map(player => player.paused)") == [True, True, False]
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize("part", [0.07, 0.55], ids=["play", "timeline"])
def test_the_keys_vote_after_a_sound_was_played_and_the_arrows_do_not(arena, page, tmp_path, part):
    folder = tmp_path / f"sounds-{part}"
    recording(folder / "1/one.mp3", "sine=d=2")
    recording(folder / "1/two.mp3", "sine=d=2:f=220")
    (folder / "prompts.csv").write_text(f"id,prompt\n1,Hum {part}\n")
    load(arena, folder)
    loop.sign_up(page, arena, f"listener-{part}")
    player = page.locator("audio").first
    expect(player).to_have_js_property("readyState", 4)
    box = player.bounding_box()
    player.click(position={"x": 26 if part < 0.1 else box["width"] * part, "y": box["height"] / 2})
    page.wait_for_function("() => document.querySelector('audio').currentTime > 0")
    loop.press(page, "ArrowLeft")
    loop.press(page, "t")
    expect(page.locator("#outcome")).to_contain_text("You called it a tie.")
