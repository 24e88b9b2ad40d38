import re
from html import unescape
from html.parser import HTMLParser
from importlib import import_module

import pytest
from django.apps import apps
from hypothesis import given, settings
from hypothesis import strategies as st

from battles.models import Battle, Output
from battles.rendering import render_output, render_prompt
from humaneval_ratings.records import Style
from humaneval_ratings.style import count_style
from tests.support.builders import add_output, add_prompt
from tests.support.faithfulness import first_loss

HOSTILE = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "<style>body{display:none}</style>",
    "[a](javascript:alert(1))",
    "[a](/accounts/logout/)",
    "![a](https://example.org/pixel.png)",
    r"$\text{<img src=x onerror=alert(1)>}$",
    r"$\href{javascript:alert(1)}{x}$",
    r"$$\style{position:fixed}{x}\class{ballot}{y}\color{red}z$$",
    '```"><script>\nx\n```',
    "| a |\n|:-:|\n| <b id=ballot> |",
]


def visible(html):
    return unescape(re.sub(r"<[^>]+>", "", html)).strip()


class Inspector(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "style", "img", "iframe", "form", "input", "link", "svg", "h1", "h2")
        for name, value in attributes:
            assert name not in ("style", "id", "src")
            assert not name.startswith(("on", "hx-", "data-"))
            assert name != "href" or (tag == "a" and value.startswith(("http:", "https:", "mailto:")))
            assert name != "class" or "ballot" not in value


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*HOSTILE, "\n", "\n\n", "$", "`", "# ", "- ", "> ", "\\[", "\\]", "{"])))
def test_no_text_can_run_script_load_a_resource_or_restyle_the_page(pieces):
    for render in (render_output, render_prompt):
        Inspector().feed(render("".join(pieces)))


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and $10.",
        "Between $5-$10, or $1,000/$2,000.",
        "From US$5 to 7$ or 8$.",
        "Set $HOME/$USER and $a=$b.",
        "Pay $ 5 or $ 6 today.",
        "Wrap it in <thinking> and </thinking> tags.",
        "List<String> names; a < b && c > d",
        "So 2**3 + x**2 = 24.",
        "Take 2*3*4 and f(x)*g(x)*h in __init__.py.",
        r'Open "C:\" or C:\Users\me\.ssh now.',
        "Between $5–$10 (US$) each.",
        "Change $ 5 = $ 4 + $ 1 today.",
        "[1]: https://example.org/source",
    ],
)
def test_prices_tags_and_sources_show_as_written(text):
    assert visible(render_output(text)) == text


@pytest.mark.parametrize(
    ("text", "display"),
    [
        (r"So $\frac{a_1}{b_2}$ holds.", "inline"),
        (r"So $ \frac{a}{b} $ holds.", "inline"),
        (r"So \( \frac{a*b}{c*d} \) holds.", "inline"),
        (r"So $$\frac{a}{b}$$ holds.", "block"),
        (r"So \[ \frac{a}{b} \] holds.", "block"),
        ("So:\n\\[\n\\frac{a}{b}\n- c\n=\nd\n\\]", "block"),
        ("1. So:\n   $$\n   \\frac{a}{b}\n   $$", "block"),
        ("\\begin{align*}\nx &= \\frac{a}{b} \\\\\ny &< 2\n\\end{align*}", "block"),
    ],
)
def test_maths_is_typeset_in_every_notation(text, display):
    html = render_output(text)
    assert f'<math display="{display}">' in html
    assert "<mfrac>" in html
    assert not re.search(r"[$\\]|&#", visible(html))


def test_maths_that_cannot_be_typeset_shows_as_written():
    assert visible(render_output(r"$\left( x^$")) == r"$\left( x^$"


@pytest.mark.parametrize(
    "text",
    [
        r"$$\begin{aligned} x &= 1 \\ y &= 2 \end{aligned}$$",
        "\\begin{align}\nx &= 1 \\\\\ny &= 2\n\\end{align}",
        r"\[ x = 1 \\ y = 2 \]",
    ],
)
def test_a_formula_keeps_its_lines_and_gains_no_numbers(text):
    html = render_output(text)
    assert (html.count("<mtr>"), visible(html)) == (2, "x=1y=2")


def test_a_long_inline_formula_can_wrap_and_loses_nothing():
    formula = "y=" + "+".join("abcdefghijkl")
    html = render_output(f"${formula}$")
    assert html.count("<math") > 3 and visible(html) == formula


def test_a_formula_that_defines_macros_is_not_expanded():
    text = r"$\newcommand{\a}{\b\b}\newcommand{\b}{xx}\a$"
    assert visible(render_output(text)) == text


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| `a|b` | $|x|$ |", ["a|b", "|x|"]),
        ("| $5 | $6 | extra |", ["$5", "$6 | extra"]),
        ("| one<br>two | `<br>` |", ["one\ntwo", "<br>"]),
    ],
)
def test_a_table_row_loses_no_text(row, cells):
    html = render_output(f"| A | B |\n|-|-|\n{row}").replace("<br>", "\n")
    assert [visible(cell) for cell in re.findall("<td>(.*?)</td>", html, re.DOTALL)] == cells


def test_short_rows_cannot_ask_for_far_more_cells_than_the_text_has_characters():
    text = ("|a" * 50 + "\n" + "|-" * 50 + "\n" + "a\n" * 50 + "\n") * 40
    assert 0 < render_output(text).count("<td>") < len(text)


def test_bold_works_beside_chinese_punctuation():
    assert "<strong>注意：</strong>这是<strong>「重点」</strong>的" in render_output(
        "**注意：**这是**「重点」**的"
    )


def test_links_are_found_among_other_brackets():
    html = render_output("[1] [[x [a [b]](http://a.b) ![c](http://d.e)")
    assert re.findall(r"<a [^>]+>(.*?)</a>", html) == ["a [b]", "[image: c]"]


def test_code_that_would_stall_its_lexer_is_shown_plain():
    code = "x" + "\n" * 19_000 + "y"
    assert visible(render_output(f"```c\n{code}\n```")) == code


def test_an_outline_keeps_its_indentation():
    assert visible(render_output("I. One\n   A. Two")) == "I. One\n\xa0\xa0\xa0A. Two"


def test_code_is_highlighted_and_otherwise_untouched():
    code = "def f(x):\n    return '$a$ <b>'  # **no**"
    html = render_output(f"```python\n{code}\n```")
    assert '<span class="k">def</span>' in html
    assert visible(html) == code


def test_a_prompt_keeps_pasted_code_as_it_is():
    text = "Fix this:\n# add *all*\ndef f(a_1, b_2):\n\n    return a_1 * b_2 * 3"
    assert visible(render_prompt(text)) == text.replace("\n\n", "\n")


def test_style_counts_follow_the_parsed_markdown():
    turns = [
        "# Title\n\n- **a**\n- *b* `c`\n\n```\n# no header\n- no item\n```",
        "> $a*b*c$\n\n1. [x](http://a.b)",
    ]
    assert count_style(turns) == Style(length=sum(map(len, turns)), markdown=6, lists=3, headers=1)


def test_an_escape_that_markdown_needs_still_works():
    assert visible(render_output(r"1\. Take 2 \* 3\_a")) == "1. Take 2 * 3_a"


def test_a_padded_sum_is_maths():
    assert "<math" in render_output("So $ 2 + 2 = 4 $ holds.")


MARKS = [
    *(
        "\n",
        "\n",
        "\n\n",
        " ",
        "  ",
        "    ",
        "\t",
        "- ",
        "* ",
        "3. ",
        "1. ",
        "2) ",
        "> ",
        "# ",
        "---",
        "\n-----\n",
    ),
    *(
        "\n===\n",
        "```",
        "\n```\n",
        "\n```sh\n",
        "\n~~~ ",
        "`",
        "*",
        "**",
        "***",
        "_",
        "__",
        "~~",
        "|",
        "\n|-|-|\n",
    ),
    *(
        "$",
        "$$",
        r"\( ",
        r" \)",
        r"\[ ",
        r" \]",
        "%",
        "{",
        "}",
        "^",
        "&",
        "#",
        r"\\ ",
        r"\frac ",
        r"\text ",
        r"\ce ",
    ),
    *(
        "[",
        "]",
        "](",
        ")",
        "![",
        "](http://a.b/",
        ' "',
        '")',
        "]: ",
        "<",
        ">",
        "<!--",
        "「",
        "- " * 30,
        "> " * 60,
    ),
]


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(MARKS), min_size=1, max_size=2), max_size=12))
def test_every_letter_and_digit_is_on_the_page_in_order(marks):
    # No letter comes twice, so none can stand in for a lost one.
    text = "".join(
        "".join(these) + f"{chr(0x430 + place)}{chr(0x4E00 + place)}" for place, these in enumerate(marks)
    )
    for render in (render_output, render_prompt):
        assert first_loss(text, render(text)) is None


@pytest.mark.parametrize(
    "text",
    [
        "3. Bronze\n2. Silver\n1. Gold",
        "1. One\n1. One more\n   7. Seven\n   9. Nine\n2024. A year",
        r"The tip is $80 \times 15% = 12$ euros.",
        "$$\n50% \\\\% 7\n$$",
        "".join(f"{'  ' * depth}- item{depth}\n" for depth in range(60)) + "\nThe end",
        "> " * 200 + "deep\n\nThe end",
        "Call handlers[name](event), or see [this](docs/setup).",
        "```print(1)\nprint(2)\n```",
        "```python title=run.py\nx\n```",
    ],
)
def test_what_markdown_or_tex_would_drop_is_shown(text):
    assert first_loss(text, render_output(text)) is None


def test_the_check_of_faithfulness_notices_a_loss_and_a_wrong_number():
    assert first_loss("one two", "<p>one</p>") and first_loss("3. a\n2. b", '<ol start="3"><li>a<li>b</ol>')


@pytest.mark.parametrize(
    ("text", "headers", "rules"),
    [
        ("See:\n\n-----\ndef twice(n):\n    return n + n\n-----\n\nDone.", 0, 2),
        ("------\nBanner\n------", 0, 2),
        ("That is the whole of it.\n------------------------", 0, 1),
        ("A closing thought\n---\nMore", 0, 1),
        ("x = 1\n-----", 0, 1),
        ("two lines\nof prose\n========", 0, 0),
        ("Intro\n\nA real title\n------------\nText", 1, 0),
        ("**A real title**\n====", 1, 0),
        ("What is f(x):\n====", 1, 0),
    ],
)
def test_a_line_of_dashes_makes_a_heading_only_of_a_title(text, headers, rules):
    html = render_output(text)
    assert (count_style([text]).headers, len(re.findall(r"<h\d", html))) == (headers, headers)
    assert html.count("<hr") == rules


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("```markdown\n# Tool\n```sh\nmake\n```\nFree.\n```", ["# Tool\n```sh\nmake\n```\nFree."]),
        ("```md\nRun:\n```\nmake\n```\n```", ["Run:\n```\nmake\n```"]),
        ("```sh\na\n```sh\nb\n```\nor\n```sh\nc\n```", ["a\n```sh\nb", "c"]),
        ('```python\n"""\n    ```\n"""\n```', ['"""\n    ```\n"""']),
        ("```python\n```json\n```\nIt prints\n\n```\nout\n```", ["```json", "out"]),
        ("Run:\n\n    ```python\n    print(1)\n    ```", ["print(1)"]),
        ("- Run:\n        ```\n        make\n        ```", ["make"]),
    ],
)
def test_fences_nest_and_may_be_indented(text, blocks):
    html = render_output(f"{text}\n\nThat is **all**.")
    assert [visible(code) for code in re.findall("<pre.*?</pre>", html, re.DOTALL)] == blocks
    assert "<strong>all</strong>" in html


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("Python هي لغة برمجة سهلة.", "rtl"),
        ("- `print(a, b, c)` تطبع\n- API جيد", "rtl"),
        ("שלום means peace, and hello too.", "ltr"),
        ('"Good morning" is صباح الخير.', "ltr"),
        ("Translate: שלום עולם", "ltr"),
        ("استخدم `git commit` ثم Visual Studio Code Insiders", "rtl"),
        ("Plain.", "auto"),
    ],
)
def test_a_block_runs_the_way_that_most_of_its_words_do(text, direction):
    assert re.findall(r'dir="(\w+)"', render_output(text)) == [direction]


def test_italics_work_beside_chinese_punctuation():
    html = render_output("看*「一」*再看***「二」***吧")
    assert "看<em>「一」</em>再看<em><strong>「二」</strong></em>吧" in html


def test_a_formula_with_an_unknown_command_shows_as_source_line_by_line():
    assert visible(render_output(r"$\ce{H2 -> 2H}$")) == r"$\ce{H2 -> 2H}$"
    assert render_output("$$\n\\ce{A}\nB\n$$").startswith("<pre")


def test_a_percent_sign_among_a_formulas_words_has_no_backslash():
    assert visible(render_output(r"$\text{50%} + \text{5\%}$")) == "50%+5%"


def test_a_bare_aligned_block_is_typeset():
    assert render_output("\\begin{aligned}\na &= b \\\\\nc &= d\n\\end{aligned}").count("<mtr>") == 2


def test_a_header_may_hold_a_bar_in_maths_or_code():
    html = render_output("Values:\n| $|x|$ | `a|b` |\n|---|---|\n| 3 | -3 |")
    assert [visible(cell) for cell in re.findall("<th>(.*?)</th>", html)] == ["|x|", "a|b"]


@pytest.mark.django_db
def test_the_upgrade_renders_every_output_again_and_keeps_the_counts_that_battles_used():
    prompt = add_prompt()
    a, b, _ = (add_output(prompt, model, f"x = {model}\n-----") for model in "abc")
    Battle.objects.create(prompt=prompt, output_a=a, output_b=b)
    telling = add_output(add_prompt("Other"), "d", "<|channel|>analysis<|message|>Hm.")
    Output.objects.update(html=["<h4>x</h4>"], headers=1)
    import_module("battles.migrations.0006_render_again").render_again(apps, None)
    assert Output.objects.get(status="held") == telling
    stored = prompt.outputs.order_by("id")
    assert [("<hr" in output.html[0], output.headers) for output in stored] == [
        (True, 1),
        (True, 1),
        (True, 0),
    ]
