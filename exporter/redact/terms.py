"""Programming terms with a number in them. Any other number in a word suggests a password; these suggest a name."""

import re

from exporter.redact.values import wordiness

_BITS = "(?:8|16|32|64|96|128|160|192|224|256|384|512|521|1024|2048|3072|4096)"
_TYPES_AND_ALGORITHMS = rf"""
      (?:u?int|float|bytes?|bits?|utf|ucs|crc|vec|aes|rsa|sha3?|shake|ripemd|keccak|blake[23][bs]?|hmac|ecdsa|[ehpr]s)
      [-_]?{_BITS}
    | [abfhipu]-?{_BITS} | secp\d{{3}}[kr]1 | (?:ed|x|curve|sr|ristretto)(?:25519|448) | x\.?509(?:certificate2|v3)?
    | base[-_]?(?:16|32|36|58|62|64|85) | sha-?[123] | md[45] | argon2(?:id|[id])? | pbkdf2 | pkcs[-_]?\d\d? | blake[23]
    | x?(?:chacha|salsa)20 | poly1305 | ml[-_]?(?:kem|dsa)[-_]?\d{{2,4}} | bip-?(?:32|39|44) | asn1 | rfc\d{{4}}
"""
_PRODUCTS_AND_VERSIONS = r"o?auth[012] | fido2 | u2f | 2fa | saml2 | krb5 | k[38]s | s3 | ec2 | route53 | e2e | v\d\d?"
_WORD_START = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
_TYPE = re.compile(rf"{_WORD_START}(?i:{_TYPES_AND_ALGORITHMS})(?!\d)", re.VERBOSE)
_TERM = re.compile(rf"{_WORD_START}(?i:{_TYPES_AND_ALGORITHMS}|{_PRODUCTS_AND_VERSIONS})(?!\d)", re.VERBOSE)
_NAME = re.compile(r"[&*]?[\w./:-]{2,80}(?:\[\])?[?!]?", re.ASCII)


def names_a_type(value: str) -> bool:
    """Whether it is made of words and a type or an algorithm, as `Uint8Array` and `aes-256-gcm` are."""
    return _is_words_around(_TYPE, value)


def is_technical_name(value: str) -> bool:
    """Whether it is made of words and a type, algorithm, product or version, as `oauth2-proxy` is."""
    return _is_words_around(_TERM, value)


def _is_words_around(term: re.Pattern[str], value: str) -> bool:
    if not _NAME.fullmatch(value):
        return False
    rest, count = term.subn(" ", value)
    if not count or re.search(r"\d", rest):
        return False
    parts = re.findall("[A-Za-z]{5,}", rest)  # the shorter ones are often abbreviations
    return not parts or wordiness(" ".join(parts)) >= 0.6
