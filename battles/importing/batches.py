"""The result file of OpenAI's batch API, whose rows are made to read like those of a plain table."""

from dataclasses import replace

from battles.generation.endings import reached_token_limit
from battles.generation.failures import CallFailed
from battles.importing.cells import Cells
from battles.importing.chats import ChatError, text_of


class FailedRow(Exception):
    """Its text says why the provider gave no whole answer."""


def is_batch_result(cells: Cells) -> bool:
    match cells.values:
        case {"custom_id": _, "response": {"status_code": _}} | {"custom_id": _, "error": dict()}:
            return True
    return False


def as_plain_row(cells: Cells) -> Cells:
    """With a prompt_id, a model and a text. Raises FailedRow."""
    match cells.values:
        case {"error": {"message": words}} | {"response": {"body": {"error": {"message": words}}}}:
            raise FailedRow(" ".join(str(words).split())[:120])
        case {"response": {"status_code": 200 | "200", "body": dict(body)}}:
            plain = {
                "prompt_id": cells.values["custom_id"],
                "model": body.get("model"),
                "text": _answer(body),
            }
            return replace(cells, values=cells.values | plain)
        case {"response": {"status_code": status}}:
            raise FailedRow(f"status {status}")
    raise FailedRow("no response")


def _answer(body: dict[str, object]) -> object:
    match body:
        case {"choices": [dict(choice), *_]} if isinstance(message := choice.get("message"), dict):
            _check_ending(choice.get("finish_reason", "stop"))
            try:
                return text_of(message.get("content") or message.get("refusal"))
            except ChatError as error:
                raise FailedRow("no text answer") from error
        case {"output": list(items)}:  # from /v1/responses
            match body:
                case {"incomplete_details": {"reason": ending}} | {"status": ending}:
                    _check_ending(ending)
            return "".join(map(_text_of, items))
    raise FailedRow("no text answer")


def _text_of(item: object) -> str:
    match item:
        case {"type": "message", "content": list(parts)}:
            return "".join(map(_text_of, parts))
        case {"type": "output_text", "text": str(text)} | {"type": "refusal", "refusal": str(text)}:
            return text
    return ""


def _check_ending(finish_reason: object) -> None:
    try:
        reached_token_limit(finish_reason)
    except CallFailed as failure:
        raise FailedRow(str(failure).rstrip(".")) from None
