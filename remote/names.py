"""A name in a request."""

from typing import Annotated

from msgspec import Meta

from humaneval_ratings.records import MAX_NAME_LENGTH

# One line, with no space around it.
Name = Annotated[
    str,
    Meta(
        min_length=1,
        max_length=MAX_NAME_LENGTH,
        pattern=r"^[^\s\x00-\x1f](?:[^\x00-\x1f]*[^\s\x00-\x1f])?(?![\s\S])",
    ),
]
