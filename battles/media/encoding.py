from battles.media.pictures import encode_output_picture, encode_prompt_picture
from battles.media.recordings import encode_recording
from battles.media.records import FORMATS, Encoded, Media, MediaError, digest
from battles.tokens import new_token

MEGABYTE = 1_000_000


def encode(data: bytes, modality: str, *, for_prompt: bool = False) -> tuple[Media, bytes]:
    """The re-encoded file, and its description under a fresh name. Nothing is stored yet."""
    check_size(len(data), modality)
    encoded: Encoded
    if modality == "image":
        encoded = encode_prompt_picture(data) if for_prompt else encode_output_picture(data)
    else:
        encoded = encode_recording(data, modality)
    media = Media(
        modality=str(modality),
        name=f"media/{new_token()}{FORMATS[modality].suffix}",
        size=len(encoded.data),
        digest=digest(encoded.data),
        source_digest=digest(data),
        width=encoded.width,
        height=encoded.height,
    )
    return media, encoded.data


def check_size(size: int, modality: str) -> None:
    if modality not in FORMATS:
        raise MediaError(f"a category of {modality} takes no picture, sound or video")
    noun, limit = FORMATS[modality].noun, FORMATS[modality].max_megabytes
    if size == 0:
        raise MediaError(f"the {noun} is an empty file")
    if size > limit * MEGABYTE:
        raise MediaError(f"the {noun} has {size:,} bytes; the limit is {limit} MB")
