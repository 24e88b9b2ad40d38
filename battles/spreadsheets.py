def inert(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text, where it might have run it as a formula."""
    return (
        f"'{text}"
        if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
        else text
    )
