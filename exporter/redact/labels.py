"""Tells the label of a password field, in any language, from the password itself."""

import re

from exporter.redact.names import words_of
from exporter.redact.rule import Assignment, word_set

_WORD_FOR_PASSWORD = re.compile(
    r"""(?ix)
      pass[ ]?(?:w[oe]r[dt]|ord|phrase|code) | kennwort | wa(?:ch|g)t?woord | [kl]odeord | adgangskode | l[öo]senord
    | salasana | lykilor | contrase[ñn] | contrasinal | pasahitz | cyfrinair | pasfhocal | pasvorto | katalaluan
    | (?:mot|phrase)[ ]de[ ]passe | palavra-(?:passe|chave) | lozink | zaporka | jelsz | nenosiri | nywila | phasiwedi
    | \b(?:senha|clave|heslo|geslo|haslo|parol[aei]?|parool|sandi|sifre)\b
    """
)
_WORDS = re.compile(r"[^\W\d_]+(?:[-'’ ,.:?!]+[^\W\d_]+)*[.:?!]?")
_OF_A_FORM = word_set("edit empty enter error forgot forgotten hide label lost missing recover remember required show")
"""Words that make a name that of a message. `reset` and `change` may as well be those of a new password."""
_ENTRY = re.compile(r"""(?:[:=]|=>) ?\\*["']?([^\s"'\\][^\r\n"]*)""")
_FEWEST_PHRASES = 3


def is_label(found: Assignment) -> bool:
    """Whether the value is words that say "password", or that stand where a translation does."""
    value = found.value
    if not value.isascii() and sum(map(str.isascii, value)) < len(value) / 2:
        return not value[-1].isdigit()  # as in "at least 8 characters", in a script without spaces
    if not _WORDS.fullmatch(value) or re.search("[a-z][A-Z]", value):
        return False
    if value.endswith("!") and " " not in value:
        return False
    word = _WORD_FOR_PASSWORD.search(value)
    if word and (value[0].isupper() or (word[0] == value and not found.name.isupper())):
        return True
    if not value[0].isupper() or value.isupper():
        return False
    if not found.is_quoted and found.starts_its_line and re.match(r" ?[^\W\d_]|\\u", found.after):  # a phrase goes on
        return True
    return _has_a_phrase_for_a_key(found) or not _OF_A_FORM.isdisjoint(words_of(found.name)) or _is_among_phrases(found)


def _has_a_phrase_for_a_key(found: Assignment) -> bool:
    """Many translation files use the English text as the key. Two words could still be a setting's name."""
    return found.has_a_quoted_name and bool(re.search(r"""["'](?:[A-Za-z,-]+ ){2,}\Z""", found.line_before))


def _is_among_phrases(found: Assignment) -> bool:
    """In a translation file nearly every value is text. A setting has a host, a port or an address beside it."""
    lines = found.before.splitlines()[1:-1][-4:] + found.after.splitlines()[1:-1][:4]
    values = [entry[1].rstrip("\\',; ") for entry in map(_ENTRY.search, lines) if entry]
    values = [value for value in values if value not in ("{", "[")]
    phrases = [value for value in values if " " in value or not value.isascii()]
    others = [value for value in values if value not in phrases and not (value.istitle() and value.isalpha())]
    return len(phrases) >= _FEWEST_PHRASES and not others
