"""Re-encoding pictures with Pillow."""

import io
import warnings

from PIL import Image, ImageCms, ImageOps

from battles.media.records import Encoded, MediaError

THUMBNAIL_SIDE = 192
SIDE = 1536
MAX_PROMPT_SIDE = 2048
MAX_PIXELS = 64_000_000
MAX_SIDE = 65_535  # as in JPEG. Scaling takes memory for each row and column.
MARGIN_COLOUR = (128, 128, 128)
# Pillow reads many more, some of them by starting other programs.
READABLE = ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")


def encode_output_picture(data: bytes) -> Encoded:
    """Centred on a square of one size, so that any two outputs have the same dimensions."""
    picture = _decoded(data)
    scale = SIDE / max(picture.size)
    width, height = (max(1, round(side * scale)) for side in picture.size)
    square = Image.new("RGB", (SIDE, SIDE), MARGIN_COLOUR)
    corner = ((SIDE - width) // 2, (SIDE - height) // 2)
    square.paste(picture.resize((width, height), Image.Resampling.LANCZOS), corner)
    return Encoded(_jpeg(square), width, height)


def encode_prompt_picture(data: bytes) -> Encoded:
    picture = _decoded(data)
    picture.thumbnail((MAX_PROMPT_SIDE, MAX_PROMPT_SIDE), Image.Resampling.LANCZOS)
    return Encoded(_jpeg(picture), *picture.size)


def _jpeg(picture: Image.Image) -> bytes:
    """With fixed tables, so the header of every square is the same, byte for byte."""
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=90, subsampling="4:4:4")
    return file.getvalue()


def _decoded(data: bytes) -> Image.Image:
    """The pixels alone, upright, in sRGB and on white."""
    too_large = MediaError(f"the picture has more than {MAX_PIXELS:,} pixels, which is the limit")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            source = Image.open(io.BytesIO(data), formats=READABLE)
        if source.width * source.height > MAX_PIXELS:
            raise too_large
        if max(source.size) > MAX_SIDE:
            raise MediaError(f"the picture has a side of more than {MAX_SIDE:,} pixels, which is the limit")
        # A camera's JPEG may hold a second frame, with a preview or a depth map.
        if source.format != "MPO" and getattr(source, "is_animated", False):
            raise MediaError("the picture has several frames. Convert an animation to a video, such as MP4")
        ImageOps.exif_transpose(source, in_place=True)
        coloured = _in_srgb(source)
    except MediaError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except Exception as error:  # Pillow's decoders have no base error
        raise MediaError(
            f"the picture cannot be decoded. It is damaged, or is none of {', '.join(READABLE)}"
        ) from error
    pixels = Image.new("RGB", coloured.size, "white")
    pixels.paste(coloured, mask=coloured)
    return pixels


def _in_srgb(source: Image.Image) -> Image.Image:
    profile = source.info.get("icc_profile")
    if source.mode.startswith("I;16"):  # Pillow would clip these to 255, not scale them
        source = source.convert("I").point(lambda value: value / 257).convert("L")
    plain = source.convert("RGBA")
    if not profile:
        return plain
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            source.mode if source.mode in ("CMYK", "L") else "RGBA",
            "RGBA" if source.mode not in ("CMYK", "L") else "RGB",
        )
    except (ImageCms.PyCMSError, OSError):  # browsers ignore a broken profile too
        return plain
    return transform.apply(source if source.mode in ("CMYK", "L") else plain).convert("RGBA")


def thumbnail(stored: bytes) -> bytes:
    """Of a picture as the arena stored it."""
    with Image.open(io.BytesIO(stored)) as picture:
        picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        picture.save(small := io.BytesIO(), "JPEG")
    return small.getvalue()
