"""Lists of the reasons that a voter may tap. They are stored one to a line."""

from django.core.exceptions import ValidationError

MOST_REASONS = 8
LONGEST_REASON = 40
NO_REASONS = "none"


def listed_reasons(lines: str) -> list[str]:
    """The word "none" lists nothing, where a blank would mean the reasons of the round or the arena."""
    reasons = list(dict.fromkeys(filter(None, (line.strip() for line in lines.splitlines()))))
    return [] if [each.lower() for each in reasons] == [NO_REASONS] else reasons


def as_lines(reasons: list[str]) -> str:
    return "\n".join(each.strip() for each in reasons) or NO_REASONS


def validate_reasons(lines: str) -> None:
    reasons = listed_reasons(lines)
    if len(reasons) > MOST_REASONS or any(
        len(each) > LONGEST_REASON or not each.isprintable() for each in reasons
    ):
        raise ValidationError(
            f"Give at most {MOST_REASONS} reasons, of up to {LONGEST_REASON} characters each."
        )
