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
_CODE = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|`[^`\n]+`", re.MULTILINE | re.DOTALL)
_QUOTES = tuple("\"'`“‘")
_SENTENCE_ENDS = tuple(".!?。！？")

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
        start = next(_used_as_a_tag(closer, text, opening.end()), first) + len(closer)
    return start


def _end_of_unopened_reasoning(text: str, prompt: str) -> int:
    """Some chat templates write the opening tag themselves, so only the closing one comes back."""
    closer = _CLOSERS["<think>"]
    if closer in prompt or closer not in text:
        return 0
    place = next(_used_as_a_tag(closer, text, 0), None)
    if place is None or "<think>" in text[:place]:
        return 0
    before = text[:place]
    end = place + len(closer)
    starts_a_line = before[-1:] in ("", "\n") and not before.rstrip().endswith(":")
    ends_a_line = text.startswith(("\n", "\r"), end) and before.rstrip(" ").endswith(_SENTENCE_ENDS)
    between_words = bool(before[-1:].strip()) and text[end : end + 1].isalnum()
    return end if starts_a_line or ends_a_line or between_words or before.endswith(_SENTENCE_ENDS) else 0


def _used_as_a_tag(tag: str, text: str, start: int) -> Iterator[int]:
    """Where it stands outside code and quotation marks."""
    for found in re.compile(f"{re.escape(tag)}|{_CODE.pattern}", _CODE.flags).finditer(text, start):
        if found[0] == tag and not text.endswith(_QUOTES, 0, found.start()):
            yield found.start()
