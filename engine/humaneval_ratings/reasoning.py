"""Taking inline reasoning out of an answer, while leaving an answer that only speaks of the tags."""

import re
from collections.abc import Iterator

_CLOSERS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
}
_NEVER_ASKED_FOR = ("<think>", "[THINK]")  # a model writes these by itself, even if the prompt names them
_OPENING = re.compile(rf"\s*({'|'.join(map(re.escape, _CLOSERS))})")
_CODE = r"^[ \t]*(```|~~~)(?s:.{0,20000}?)^[ \t]*\1|`[^`\n]+`|^(?: {4}|\t).*"
_QUOTES = tuple("\"'`”’")
# Before a tag, these words show that the text is about it.
_NAMES_A_TAG = re.compile(r"\b(?:tags?|tokens?|markers?|delimiters?)\b[^.!?]*\Z|(?:标签|标记)[^。！？]*\Z")
_ENDS_A_SENTENCE = re.compile(r"(?:[\w)\"”][.!?]|[。！？]|\n) ?\Z|\A\Z")
LOOK_BACK = 40

# The channels of gpt-oss. A server that drops the marks leaves their names, run together with the text.
_CHANNELS = re.compile(r"\s*(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary|final)")
_FINAL_CHANNEL = re.compile(r"<\|channel\|>final(?:\s*<\|constrain\|>\w+)?\s*<\|message\|>")
_END_OF_MESSAGE = re.compile(r"<\|(?:return|end)\|>\s*\Z")
_BARE_CHANNELS = re.compile(r"\s*analysis(?=\S).*?assistantfinal", re.DOTALL)


def without_reasoning(text: str, prompt: str) -> str:
    """The answer alone, which is empty when the reasoning never ended. Any other text is unchanged."""
    if _CHANNELS.match(text):
        final = _FINAL_CHANNEL.search(text)
        return _END_OF_MESSAGE.sub("", text[final.end() :]).strip() if final else ""
    if bare := _BARE_CHANNELS.match(text):
        return text[bare.end() :].lstrip()
    start = _end_of_tagged_reasoning(text, prompt) or _end_of_unopened_reasoning(text, prompt)
    return text[start:].lstrip() if start else text


def _end_of_tagged_reasoning(text: str, prompt: str) -> int:
    start = 0
    while opening := _OPENING.match(text, start):
        tag = opening[1]
        if tag in prompt and (tag not in _NEVER_ASKED_FOR or text.startswith(" ", opening.end())):
            break  # the prompt asked for this layout, or the answer is about the tag
        closer = _CLOSERS[tag]
        first = text.find(closer, opening.end())
        if first < 0:
            return len(text)
        start = next(_outside_code_and_quotes(closer, text, opening.end()), first) + len(closer)
    return start


def _end_of_unopened_reasoning(text: str, prompt: str) -> int:
    """Some chat templates write the opening tag themselves, so only the closing one comes back."""
    closer = _CLOSERS["<think>"]
    if closer in prompt or closer not in text:
        return 0
    place = next(_outside_code_and_quotes(closer, text, 0), None)
    if place is None or "<think>" in text[:place]:
        return 0
    end = place + len(closer)
    return end if _parts_two_texts(text[max(place - LOOK_BACK, 0) : place], text[end:]) else 0


def _parts_two_texts(before: str, after: str) -> bool:
    """Whether a tag between these ends one text and starts another, and is not a word in a sentence."""
    first = after.lstrip()[:1]
    if _NAMES_A_TAG.search(before):
        return False
    if not first or after.lstrip(" ").startswith(("\n\n", "\r\n\r\n")):
        return True
    if first.islower() or first in ",.;:)]|$/":
        return False
    runs_on = before[-1:].isascii() and bool(before[-1:].strip()) and not after.startswith(" ")
    return runs_on or after.startswith(("\n", "\r")) or bool(_ENDS_A_SENTENCE.search(before))


def _outside_code_and_quotes(tag: str, text: str, start: int) -> Iterator[int]:
    for found in re.compile(f"{re.escape(tag)}|{_CODE}", re.MULTILINE).finditer(text, start):
        is_quoted = text.startswith(_QUOTES, found.end()) and not text.endswith("\n", 0, found.start())
        if found[0] == tag and not is_quoted:
            yield found.start()
