"""Re-encoding sound and video with ffmpeg."""

import json
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from battles.media.records import FORMATS, Encoded, MediaError
from humaneval_ratings.errors import InputError

MAX_SECONDS = {"audio": 900, "video": 120}
MAX_FRAME_PIXELS = 4096 * 4096
TIMEOUT_SECONDS = 600
LOUDNESS = -20.0  # LUFS; quiet enough that the peaks of speech and music seldom need limiting
SILENCE = -70.0  # the lowest loudness that ffmpeg reports
WIDTH, HEIGHT, FRAMES_A_SECOND = 1280, 720, 30

# No playlist format is among these, so a file cannot make ffmpeg open another file or an address.
_CONTAINERS = "wav,mp3,flac,ogg,aac,aiff,mov,matroska,avi"
_SOURCE = ("-protocol_whitelist", "file", "-format_whitelist", _CONTAINERS, "-i", "file:source")
_FFMPEG = ("ffmpeg", "-nostdin", "-nostats", "-hide_banner")
_STEREO = "aresample=48000,aformat=sample_fmts=fltp:channel_layouts=stereo"
_FRAME = (
    f"fps={FRAMES_A_SECOND},"
    f"scale=w='max(2,2*trunc(min({WIDTH},{HEIGHT}*dar)/2))':h='max(2,2*trunc(min({HEIGHT},{WIDTH}/dar)/2))'"
    f":out_color_matrix=bt709:out_range=tv,format=yuv420p,pad={WIDTH}:{HEIGHT}:-1:-1,setsar=1,sidedata=delete"
)
_H264 = (
    "-c:v libx264 -preset veryfast -crf 20 -a53cc 0 -chroma_sample_location left -field_order progressive "
    "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv"
)
_BARE_MP4 = "-c:a aac -b:a 192k -map_metadata -1 -map_chapters -1 -bitexact -movflags +faststart -f mp4"


def encode_recording(data: bytes, modality: str) -> Encoded:
    noun, limit = FORMATS[modality].noun, MAX_SECONDS[modality]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "source").write_bytes(data)
        try:
            source = _probe(folder, *_SOURCE)
            _check(source, modality)
            _transcode(folder, source, modality)
            result = _probe(folder, "result")
        except subprocess.CalledProcessError as error:
            raise MediaError(
                f"the {noun} cannot be decoded. It is damaged, or in a format that is not read "
                f"(ffmpeg: {_last_words(error.stderr)})"
            ) from error
        except subprocess.TimeoutExpired:
            raise MediaError(f"ffmpeg did not finish the {noun} within {TIMEOUT_SECONDS} seconds") from None
        # A file need not state its length, or state it truly.
        if not 0 < _seconds(result) <= limit + 0.5:
            raise MediaError(f"the {noun} is empty, or longer than the limit of {limit} seconds")
        size = (WIDTH, HEIGHT) if modality == "video" else ()
        return Encoded((folder / "result").read_bytes(), *size)


def _check(source: dict[str, Any], modality: str) -> None:
    noun, limit = FORMATS[modality].noun, MAX_SECONDS[modality]
    stream = _first_stream(source, modality)
    if stream is None:
        raise MediaError(f"the file holds no {noun}")
    if _seconds(source) > limit + 0.5:
        raise MediaError(f"the {noun} lasts {_seconds(source):.0f} seconds; the limit is {limit}")
    if stream.get("width", 0) * stream.get("height", 0) > MAX_FRAME_PIXELS:
        raise MediaError(f"the video has more than {MAX_FRAME_PIXELS:,} pixels a frame, which is the limit")


def _transcode(folder: Path, source: dict[str, Any], modality: str) -> None:
    cut = ("-t", str(MAX_SECONDS[modality] + 1))
    # Speech services stream WAV with no true length in the header, which ffmpeg counts as damage.
    strict = () if source["format"]["format_name"] == "wav" else ("-xerror",)
    streams = ["-map", "0:V:0", "-vf", _FRAME, *_H264.split()] if modality == "video" else []
    if _first_stream(source, "audio"):
        level = f"volume={_gain(folder, cut):.1f}dB,alimiter=limit=0.89:level=false"
        streams += ["-map", "0:a:0", "-af", f"{_STEREO},{level}"]
    else:
        streams = ["-f", "lavfi", "-i", "anullsrc=r=48000:cl=stereo", *streams, "-map", "1:a", "-shortest"]
    log = _run(
        folder, *_FFMPEG, "-v", "error", *strict, *_SOURCE, *streams, *cut, *_BARE_MP4.split(), "result"
    )
    if cut_short := re.search("File ended prematurely|partial file", log.stderr):
        raise subprocess.CalledProcessError(0, "ffmpeg", stderr=cut_short[0])


def _gain(folder: Path, cut: tuple[str, str]) -> float:
    """One gain for the whole recording, in decibels, so its loud and quiet passages stay as they were."""
    meter = f"{_STEREO},apad=whole_dur=0.5,ebur128=framelog=verbose"  # loudness needs 0.4 s of sound
    log = _run(folder, *_FFMPEG, *_SOURCE, "-map", "0:a:0", "-af", meter, *cut, "-f", "null", "-").stderr
    readings = re.findall(r"I:\s+(-?[\d.]+) LUFS", log)
    return LOUDNESS - float(readings[-1]) if readings and float(readings[-1]) > SILENCE else 0.0


def _first_stream(source: dict[str, Any], kind: str) -> dict[str, Any] | None:
    streams = (stream for stream in source["streams"] if not stream["disposition"]["attached_pic"])
    return next((stream for stream in streams if stream.get("codec_type") == kind), None)


def _seconds(probed: dict[str, Any]) -> float:
    return float(probed["format"].get("duration", 0))


def _probe(folder: Path, *source: str) -> dict[str, Any]:
    wanted = "format=format_name,duration:stream=codec_type,width,height:stream_disposition=attached_pic"
    listing = _run(folder, "ffprobe", "-v", "error", "-of", "json", "-show_entries", wanted, *source).stdout
    return dict(json.loads(listing))


def _run(folder: Path, *command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, cwd=folder, capture_output=True, errors="replace", check=True, timeout=TIMEOUT_SECONDS
        )
    except FileNotFoundError:
        raise InputError(
            f"Sound and video need ffmpeg, and its program {command[0]} was not found. Install ffmpeg "
            "(on Debian, `apt install ffmpeg`) and try again."
        ) from None


def _last_words(log: str) -> str:
    last = log.strip().rpartition("\n")[2].removeprefix("file:source: ")
    return "".join(filter(str.isprintable, last))[:120]
