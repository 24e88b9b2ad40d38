import io
import re

import pytest
from PIL import Image, ImageCms

from battles.media import encode, recordings
from humaneval_ratings.errors import InputError
from tests.support.media import ffmpeg, picture, recording


def encoded(data, **options):
    return Image.open(io.BytesIO(encode(data, "image", **options)[1]))


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def described(path, modality):
    """What ffmpeg finds in the re-encoded file, and its loudness."""
    result = path.with_name(f"{path.name}.mp4")
    result.write_bytes(encode(path.read_bytes(), modality)[1])
    assert b"Acme" not in result.read_bytes()
    log = ffmpeg("-i", result, "-af", "ebur128", "-f", "null", "-")
    streams = [re.sub(r"\d+ kb/s", "", line) for line in re.findall("Stream #0.*", log.split("mapping")[0])]
    return streams, float(re.findall(r"I:\s+(\S+) LUFS", log)[-1])


def test_pictures_of_any_format_and_shape_get_one_header_and_lose_their_metadata():
    exif = Image.Exif()
    exif[0x010F] = "Acme"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    sources = [
        picture(exif=exif, icc_profile=profile),
        picture("blue", (300, 90), "JPEG", comment="Acme", dpi=(300, 300)),
        picture("green", (1, 2000), "WEBP", xmp=b"Acme"),
        picture("black", kind="GIF", comment="Acme"),
    ]
    files = [encode(source, "image")[1] for source in sources]
    assert len({file[: file.index(b"\xff\xda")] for file in files}) == 1
    assert not any(b"Acme" in file for file in files)


@pytest.mark.parametrize(
    ("source", "colour"),
    [
        (saved(Image.new("RGBA", (8, 8), (0, 0, 0, 0))), (255, 255, 255)),
        (saved(Image.new("I;16", (8, 8), 0x4040)), (64, 64, 64)),
        (saved(Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG"), (0, 255, 255)),
        (picture("red", icc_profile=b"broken"), (255, 0, 0)),
    ],
    ids=["transparent", "16 bits", "CMYK", "broken profile"],
)
def test_a_picture_keeps_its_colours(source, colour):
    assert encoded(source).getpixel((700, 700)) == pytest.approx(colour, abs=3)


def test_a_photo_in_a_prompt_is_turned_upright_and_keeps_its_shape():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert encoded(picture(size=(60, 20), kind="JPEG", exif=exif), for_prompt=True).size == (20, 60)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty file"),
        (b"<svg/>", "cannot be decoded"),
        (saved(Image.effect_noise((99, 99), 50), "JPEG")[:-900], "cannot be decoded"),
        (saved(Image.new("1", (9000, 9000))), "more than 64,000,000 pixels"),
        (picture(kind="GIF", save_all=True, append_images=[Image.new("RGB", (40, 40))]), "several frames"),
    ],
    ids=["empty", "SVG", "cut short", "huge", "animated"],
)
def test_an_unusable_picture_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        encode(data, "image")


def test_sounds_get_one_format_and_one_loudness(tmp_path):
    loud = described(recording(tmp_path / "loud.mp3", "sine=440:d=1,volume=6"), "audio")
    quiet = described(recording(tmp_path / "quiet.wav", "sine=300:d=2:r=16000,volume=0.05"), "audio")
    assert loud[0] == quiet[0]
    assert (loud[1], quiet[1]) == pytest.approx((-20, -20), abs=0.5)


def test_videos_get_one_format_size_and_frame_rate(tmp_path):
    silent = described(recording(tmp_path / "a.webm", "testsrc=d=0.3:s=61x81:r=12"), "video")
    sounding = described(recording(tmp_path / "b.mov", "testsrc=d=0.5:s=160x90", "sine=d=0.5"), "video")
    assert silent[0] == sounding[0]
    assert "1280x720" in silent[0][0]


def test_a_playlist_cannot_make_ffmpeg_read_another_file(tmp_path):
    other = recording(tmp_path / "other.mp3", "sine=d=1")
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfile://{other}\n#EXT-X-ENDLIST\n"
    with pytest.raises(InputError, match="cannot be decoded"):
        encode(playlist.encode(), "audio")


@pytest.mark.parametrize(("name", "options"), [("a.mp4", ["-movflags", "faststart"]), ("a.mkv", [])])
def test_a_video_that_was_cut_short_is_refused(tmp_path, name, options):
    whole = recording(tmp_path / name, "testsrc=d=2:s=160x90", options=options).read_bytes()
    with pytest.raises(InputError, match="cannot be decoded"):
        encode(whole[: len(whole) * 3 // 4], "video")


def test_an_unusable_recording_is_refused_with_its_cause(tmp_path, monkeypatch):
    long = recording(tmp_path / "long.wav", "anullsrc=r=1000:cl=mono:d=902").read_bytes()
    with pytest.raises(InputError, match="lasts 902 seconds; the limit is 900"):
        encode(long, "audio")
    with pytest.raises(InputError, match="holds no video"):
        encode(long, "video")
    monkeypatch.setattr(recordings, "TIMEOUT_SECONDS", 0)
    with pytest.raises(InputError, match="did not finish"):
        encode(long, "audio")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="Install ffmpeg"):
        encode(long, "audio")


def test_a_picture_that_is_one_long_line_is_refused():
    file = io.BytesIO()
    Image.new("1", (70_000, 1)).save(file, "PNG")
    with pytest.raises(InputError, match="a side of more than"):
        encode(file.getvalue(), "image")
