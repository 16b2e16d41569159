"""The English phrases by which a sentence of an agent's reply shows that it tells a result, or none."""

import re


def _any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


COURTESY = re.compile(
    _any_of(
        "(?:all |that's )?(?:done|set)|perfect|great|excellent|ok(?:ay)?|got it|right|correct|exactly",
        "sure|yes|yep|yeah|agreed|understood|indeed",
        r"(?:good|great|nice|fair)(?: \w+)?|you're (?:\w+ )?right|sorry|thanks|makes sense",
    )
    + r"(?:[.!]+\s*|, | [—–-] )",
    re.IGNORECASE,
)
NO_RESULT = re.compile(
    "(?:(?:now|next|first|then|so|and|but),? )?"
    + _any_of(
        # What the agent is about to do
        r"let me|let's|i'll|we'll|i will|i need to|now\b|i'm (?:\w+ly |now |also |still |just )?\w+ing|waiting",
        r"i (?:now )?(?:have|understand) (?:a|all|the|enough|everything|what)\b",
        r"i(?:'ve)? (?:dug|looked|read|gone|went) (?:through|at|into|over)\b",
        # What it offers, or tells the person to do
        r"i can\b|want me|would you|if you(?:'d| want| like| prefer| need)|happy to|feel free|just say|say the word",
        "tell me|ready (?:to|for|when)|(?:you can|run|try|see|use|check) ",
        # What makes no sense alone
        r"here(?:'s| is| are)|below |i (?:fixed|did|changed|made) (?:that|it|this)(?:\.| change)",
        # What the program says in its name
        "api error|no response requested|you've hit your|prompt is too long",
    ),
    re.IGNORECASE,
)
CHORE = re.compile(
    _any_of(
        r"(?:i |i've |changes |everything is |all )?(?:committed|pushed|staged|amended|force-pushed)\b",
        r"(?:created|new) commits?\b",
        r"commits?(?::| created| hash| message| \w{7,40}(?:\W*\Z| ?[:—(]| on | is | pushed))",
        r"branch(?::| is | \S+ (?:is|pushed))|remote:|pr:|no open pr",
        r"(?:\w+ ){0,2}(?:work(?:ing )?tree|checkout) is (?:now |still )?clean|everything(?:'s| is| looks| passes)",
        r"verif(?:ied|ication)\b|validat(?:ed|ion)\b|tested\b|tests?:",
        r"(?:i )?(?:also )?(?:ran|re-?ran|did not run|didn't run)\b",
        r"(?:all )?(?:\S+ ){0,2}(?:tests|checks) (?:still |now )?pass|.{0,80}(?:exit 0|— (?:\S+ ){0,3}pass)",
        r"(?:[\w./,-]+ ){0,6}(?:pass(?:es|ed|ing)?|green|clean(?:ly)?|succeed(?:s|ed))"
        r"(?: now| too| again| and \w+(?: \w+){0,3})?(?: \([^)]*\))?[.!]?\Z",
    ),
    re.IGNORECASE,
)
OFFER = re.compile(r"(?i)\A(?:if you(?:'d)? (?:want|like|prefer)|want me|would you|should i|shall i|i can)\b|[?？]\Z")
VERDICT_HEADING = re.compile(
    r"\n\n(?:#+ |\*\*)(?i:tl;?dr|bottom line|verdict|conclusion|root cause|short answer|overall)\b"
)
POINTS_ON = re.compile(
    r"(?i)\b(?:here|following|below|as follows|like this|summary|for example|such as)\b[^,]{0,25}:\Z"
)
UNFINISHED = re.compile(
    r"(?i)\b(?:is|are|was|were|be|with|at|to|into|of|for|in|from|by|like|now|then|and|that|run|shows?):\Z"
)
_DEED = re.compile(
    r"(?:I(?:['’]ve)? |We )?"
    r"(?i:(?!pulled|checked|reviewed|confirmed|related)\w{2,}ed|built|made|wrote|rewrote|split|found|set|cut) "
)
_WORD = re.compile(r"[^\W\d_][\w']*")
_STATUS_WORDS = frozenset(
    """a an the this that these those it its i i've i'm we is are was were has have been be and or but to of in on at
    for with as so now all both each every everything one two three four five six only no not yet also fully still up
    there done complete completed finished implemented implementation task tasks
    fixed fix fixes resolved addressed applied
    verified confirmed tested committed pushed landed made created reached closes closed loop work change changes
    finding findings issue issues item items step steps comment comments review selected valid correct clean green good
    ready pr branch commit commits test tests suite full build lint race pass passes passing milestone point stopping
    current meaningful else looks remaining next requested""".split()  # noqa: SIM905
)


def says_only_status(sentence: str) -> bool:
    """As "Both changes are implemented and tested." does, which would fit any conversation."""
    found = _WORD.findall(sentence.lower().partition("(")[0])
    return len(found) > 2 and len([word for word in found if word not in _STATUS_WORDS]) * 5 <= len(found)


def tells_a_deed(sentence: str) -> bool:
    return bool(_DEED.match(sentence))
