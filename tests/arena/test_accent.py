import pytest

from arena.accent import DARK_CARD, DARK_WELL, LIGHT_CARD, LIGHT_WELL, accent_style
from tests.support.site import CHECKOUT


def test_a_dark_colour_is_kept_for_light_pages_and_lightened_for_dark_ones():
    assert "--accent: light-dark(#000091, #8383ff)" in accent_style("000091")


@pytest.mark.parametrize("pale", ["#ffcc00", "#777", "#ffffff"])
def test_a_pale_colour_is_refused_with_one_that_would_do(pale):
    with pytest.raises(ValueError, match="too pale") as refusal:
        accent_style(pale)
    advice = str(refusal.value)[-8:-1]
    assert advice in accent_style(advice)


def test_only_a_colour_gets_into_the_style_sheet():
    with pytest.raises(ValueError, match="such as"):
        accent_style("red; }")


def test_contrast_is_measured_against_the_pages_own_colours():
    theme = (CHECKOUT / "static/css/theme.css").read_text()
    assert f"--well: light-dark({LIGHT_WELL}, {DARK_WELL})" in theme
    assert f"--card: light-dark({LIGHT_CARD[:4]}, {DARK_CARD})" in theme
