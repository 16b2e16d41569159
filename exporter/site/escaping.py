"""Text made fit to stand between tags."""


def escaped(text: str) -> str:
    """Not for an attribute. Code is full of quotes, and this leaves them short."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
