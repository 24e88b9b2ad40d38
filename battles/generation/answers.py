"""Asking one model one prompt, turn by turn."""

import base64
import subprocess
from collections.abc import Sequence
from typing import Any

from battles.generation.allowance import Allowance
from battles.generation.chat import Message, complete_chat
from battles.generation.failures import CallFailed, Reach
from battles.generation.images import draw_image
from battles.generation.streams import Stream
from battles.media import media_output, read_media
from battles.models import Contestant, GenerationSettings, Modality, Output, Prompt
from battles.texts import text_problem
from humaneval_ratings.errors import InputError

# The chat API takes WAV or MP3, and sounds are stored as MP4.
TO_MP3 = "ffmpeg -v error -f mp4 -i pipe: -b:a 128k -f mp3 pipe:"


def make_output(
    prompt: Prompt,
    contestant: Contestant,
    settings: GenerationSettings,
    allowance: Allowance,
    *,
    urgent: bool = False,
    holder: str = "",
    earlier: Sequence[str] = (),
    stream: Stream | None = None,
) -> Output:
    """An unsaved output, for `store_outputs`. Raises CallFailed or Halted. `holder` is for its file.

    `earlier` holds the model's answers to the first turns, which are then not asked again.
    """
    if contestant.produces == Modality.IMAGE:
        picture, sent = draw_image(contestant, settings, prompt.turns[0], allowance)
        try:
            return media_output(prompt, contestant, picture, holder=holder, settings=settings, sent=sent)
        except InputError as error:
            raise CallFailed(f"The reply was refused: {error}", Reach.PROMPT) from error
    messages: list[Message] = list(prompt.context)
    turns: list[str] = []
    for turn in prompt.turns:
        attached = [_attachment_part(prompt.attachment)] if prompt.attachment and not turns else None
        content = [{"type": "text", "text": turn}, *attached] if attached else turn
        messages.append({"role": "user", "content": content})
        if len(turns) < len(earlier):
            answer = earlier[len(turns)]
        else:
            completion = complete_chat(
                contestant, settings, messages, allowance, urgent=urgent, stream=stream
            )
            answer = completion.text
        messages.append({"role": "assistant", "content": answer})
        turns.append(answer)
    if problem := text_problem(turns):
        raise CallFailed(f"The answer {problem}.", Reach.PROMPT)
    output = Output(
        prompt=prompt, contestant=contestant, turns=turns, settings=settings, sent=completion.sent
    )
    output.derive()
    return output


def _attachment_part(attachment: dict[str, Any]) -> dict[str, Any]:
    data, content_type = read_media(attachment)
    if attachment["modality"] == Modality.IMAGE:
        url = f"data:{content_type};base64,{base64.b64encode(data).decode()}"
        return {"type": "image_url", "image_url": {"url": url}}
    try:
        mp3 = subprocess.run(TO_MP3.split(), input=data, capture_output=True, check=True, timeout=300).stdout
    except (OSError, subprocess.SubprocessError) as error:
        raise CallFailed(f"ffmpeg could not turn the sound into MP3: {error}", Reach.PROMPT) from error
    return {"type": "input_audio", "input_audio": {"data": base64.b64encode(mp3).decode(), "format": "mp3"}}
