"""Taking inline reasoning out of an answer, while leaving an answer that only speaks of the tags."""

import re

_OPENING = re.compile(r"\s*(?:<(think|thinking|thought|reasoning)>|\[(THINK)\])")
_CLOSING = "</think>"


def without_reasoning(text: str, prompt: str) -> str:
    """Empty when the reasoning never ended."""
    start = 0
    while opening := _OPENING.match(text, start):
        if opening[1] not in (None, "think") and opening[0].strip() in prompt:
            break  # the prompt asked for this layout
        closing = f"</{opening[1]}>" if opening[1] else "[/THINK]"
        if (end := text.find(closing, opening.end())) < 0:
            return ""
        start = end + len(closing)
    # Some chat templates write the opening tag themselves, so only the closing one comes back.
    if not start and _CLOSING not in prompt:
        before, found, _ = text.partition(_CLOSING)
        if found and "<think>" not in before and not before.endswith("`"):
            start = len(before) + len(found)
    return text[start:].lstrip() if start else text
