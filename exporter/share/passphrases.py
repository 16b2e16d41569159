"""Judges and makes the passphrases of locked sites. Anyone can download such a site and guess at leisure."""

import secrets

from zxcvbn import zxcvbn

from exporter.errors import ConvexportError

_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that looks like another
_LEAST_GUESSES = 10**13
_JUDGED = 72  # zxcvbn takes no more


def generated() -> str:
    """99 bits, in groups that can be typed on a phone."""
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(5))


def refuse_weak(passphrase: str) -> None:
    if not passphrase.strip() or zxcvbn(passphrase[:_JUDGED], ["convexport"])["guesses"] < _LEAST_GUESSES:
        raise ConvexportError(
            "that passphrase is too weak: anyone can download a locked site and guess at leisure. Use five or more "
            f"unrelated words, or this generated one: {generated()}"
        )
