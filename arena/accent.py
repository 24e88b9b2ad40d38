"""From one accent colour to those of the light and the dark pages, all readable by WCAG 2's measure."""

import re
from colorsys import hls_to_rgb, rgb_to_hls

Colour = tuple[float, float, float]

LEAST_CONTRAST = 4.5
# Of static/css/theme.css: the cards, and the wells, on which the accent is hardest to read.
LIGHT_CARD, LIGHT_WELL = "#ffffff", "#eff2f1"
DARK_CARD, DARK_WELL = "#1a2020", "#232b2a"
TINT_SHARE = 0.1
STEPS = 200


def accent_style(written: str) -> str:
    """A style sheet. Raises ValueError, with a colour that would do."""
    given = _read(written)
    light = _readable(given, LIGHT_CARD, LIGHT_WELL, toward=0)
    if light != given:
        raise ValueError(
            f"It is too pale to read as a link on a light page, which takes a contrast of {LEAST_CONTRAST}. "
            f"Try {_written(light)}."
        )
    dark = _readable(given, DARK_CARD, DARK_WELL, toward=1)
    pairs = {
        "accent": (light, dark),
        "on-accent": (_read(LIGHT_CARD), _read(DARK_CARD)),
        "tint": (_tint(light, LIGHT_CARD), _tint(dark, DARK_CARD)),
    }
    lines = [f"--{name}: light-dark({_written(a)}, {_written(b)});" for name, (a, b) in pairs.items()]
    return f":root, html[data-theme] {{ {' '.join(lines)} }}\n"


def _readable(colour: Colour, card: str, well: str, toward: int) -> Colour:
    """The nearest of the same hue, going toward black (0) or white (1)."""
    hue, lightness, saturation = rgb_to_hls(*colour)
    for step in range(STEPS + 1):
        moved = lightness + (toward - lightness) * step / STEPS
        tried = _read(_written(hls_to_rgb(hue, moved, saturation)))
        if min(_contrast(tried, _read(well)), _contrast(tried, _tint(tried, card))) >= LEAST_CONTRAST:
            break
    return tried


def _tint(colour: Colour, card: str) -> Colour:
    red, green, blue = (
        TINT_SHARE * own + (1 - TINT_SHARE) * behind for own, behind in zip(colour, _read(card), strict=True)
    )
    return _read(_written((red, green, blue)))


def _contrast(one: Colour, other: Colour) -> float:
    darker, lighter = sorted([_luminance(one), _luminance(other)])
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Colour) -> float:
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in colour
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _read(written: str) -> Colour:
    digits = written.removeprefix("#")
    if not re.fullmatch(r"([0-9a-fA-F]{3}){1,2}", digits):
        raise ValueError("Set it to a colour such as #000091.")
    if len(digits) == 3:
        digits = "".join(2 * digit for digit in digits)
    red, green, blue = bytes.fromhex(digits)
    return red / 255, green / 255, blue / 255


def _written(colour: Colour) -> str:
    return "#" + bytes(round(255 * part) for part in colour).hex()
