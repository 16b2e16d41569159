"""Keys, tokens and webhooks that are known by their form alone.

Kingfisher knows many of these too, but not at every length, nor before a bracket, a full stop or an ampersand.
"""

import re
from collections.abc import Iterator
from functools import partial

from exporter.redact.rule import Rule, Span
from exporter.redact.values import is_masked, is_random, wordiness

_ALNUM, _URL64, _BASE64, _HEX = "[A-Za-z0-9]", r"[\w-]", "[A-Za-z0-9+/=]", "[0-9a-f]"
_EDGE = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{2})|(?<=\\u00[0-9a-f]{2}))"
_END = r"(?![A-Za-z0-9])"
_TOUCHING = r"[A-Za-z0-9]*"
"""Taken along, or each mark in a run of tokens would uncover just one more, at a pass over the text for each."""

_PREFIXED = [  # kind, prefixes, what follows them
    ("1password-token", "ops_eyJ", r"[\w+/=-]{100,}"),
    ("age-key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58,}"),
    ("alibaba-key", "LTAI", _ALNUM + "{12,20}" + _END),
    ("anthropic-key", "sk-ant-", _URL64 + "{24,}"),
    ("artifactory-token", "AKCp cmVmdGtuOj", _ALNUM + "{50,}"),
    ("atlassian-token", "ATATT3 ATCTT3", r"[\w=%-]{60,}"),
    ("atlassian-token", "ATBB BBDC-", r"[\w+/]{32,}"),
    ("aws-key", "ABSKQmVkcm9ja0FQSUtleS bedrock-api-key-", _BASE64 + "{40,}"),
    ("aws-key", "IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz", r"[A-Za-z0-9+/=%]{100,}"),
    ("brevo-key", "xkeysib- xsmtpsib-", _URL64 + "{64,}"),
    ("buildkite-token", "bkua_ bkct_", _ALNUM + "{40,}"),
    ("cerebras-key", "csk-", "[a-z0-9]{40,}"),
    ("circleci-token", "CCIPAT_ CCIPRJ_", r"\w{40,}"),
    ("cloudflare-token", "cfat_ cfut_ cfk_", _ALNUM + "{40,}"),
    ("crates-token", "cio", _ALNUM + "{32}" + r"(?![\w+/=-])"),
    ("databricks-token", "dapi", _HEX + r"{32,}(?:-\d)?"),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", _HEX + "{64,}"),
    ("docker-token", "dckr_pat_ dckr_oat_", _URL64 + "{24,}"),
    ("docker-token", "SWMTKN-1- SWMKEY-1-", r"[\w+/-]{40,}"),
    ("doppler-token", "dp.pt. dp.st. dp.sa. dp.ct. dp.scim. dp.audit.", r"(?:[\w-]{1,35}\.)?" + _ALNUM + "{40,}"),
    ("dropbox-token", "sl.", r"(?:u\.)?[\w=-]{130,}"),
    ("dynatrace-token", "dt0c01. dt0s01.", r"[A-Z0-9]{8,24}\.[A-Z0-9]{64,}"),
    ("facebook-token", "EAA", r"[B-Za-z](?!.{0,80}AAAA)" + _ALNUM + r"{90,600}+(?![\w+/=-])"),
    ("figma-token", "figd_", _URL64 + "{38,}"),
    ("firecrawl-key", "fc-", _HEX + "{32}" + _END),
    ("fly-token", "fo1_ fm1r_ fm1a_ fm2_", r"[\w+/=-]{43,}"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", _ALNUM + "{30,}"),
    ("github-token", "ghs_", r"\d{1,12}_eyJ[\w.-]{30,}[\w-]"),
    ("github-token", "github_pat_", r"\w{40,}"),
    ("gitlab-token", "glpat- gldt- glrt- glrtr- glptt- glcbt- gloas- glft- glffct- glsoat- glimt- glwt- glagent-",
     r"[\w-]{20,}(?:(?:\.\w\w)?\.\w{9}\b)?"),
    ("google-key", "AIza", _URL64 + "{35,}"),
    ("google-key", "GOCSPX- AQ.Ab8", _URL64 + "{24,}"),
    ("google-token", "ya29.", r"(?:[a-z]\.)?[\w-]{30,}"),
    ("google-token", "1//0", _URL64 + "{40,}"),
    ("grafana-token", "glsa_ glc_ eyJrIjoi", r"[\w+/=]{32,}"),
    ("groq-key", "gsk_", _ALNUM + "{48,}"),
    ("heroku-key", "HRKU-", _URL64 + "{36,}"),
    ("hubspot-token", "pat-na1- pat-na2- pat-eu1-", "[0-9a-f-]{36,}"),
    ("huggingface-token", "hf_ api_org_", _ALNUM + "{30,}"),
    ("langsmith-key", "lsv2_pt_ lsv2_sk_", r"\w{32,}"),
    ("linear-key", "lin_api_ lin_oauth_", _ALNUM + "{32,}"),
    ("llamaindex-key", "llx-", _URL64 + "{48,}"),
    ("mailgun-key", "key-", "(?<![-_/]key-)" + _HEX + r"{32}(?![\w-])"),
    ("mapbox-token", "sk.eyJ", r"[\w.-]{60,}"),
    ("netlify-token", "nfp_", _ALNUM + "{36,}"),
    ("new-relic-key", "NRAK- NRAA- NRII- NRIQ-", _URL64 + "{27,}"),
    ("notion-token", "ntn_ secret_", _ALNUM + "{43,}"),
    ("nuget-key", "oy2", "[a-z0-9]{43}" + _END),
    ("nvidia-key", "nvapi-", _URL64 + "{50,}"),
    ("openai-key", "sk-proj- sk-svcacct- sk-admin- sk-None-", _URL64 + "{20,}"),
    ("openai-key", "sk-", _ALNUM + "{20}T3BlbkFJ" + _ALNUM + "{20,}"),
    ("perplexity-key", "pplx-", _ALNUM + "{40,}"),
    ("pinecone-key", "pcsk_", r"\w{50,}"),
    ("planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", r"[\w.=-]{31,}[\w=-]"),
    ("posthog-key", "phx_ phs_ pha_ phr_", _ALNUM + "{40,}"),
    ("postman-key", "PMAK- PMAT-", _URL64 + "{26,}"),
    ("pulumi-token", "pul-", _HEX + "{40,}"),
    ("pypi-token", "pypi-AgE", _URL64 + "{40,}"),
    ("render-key", "rnd_", _ALNUM + "{28,}"),
    ("replicate-token", "r8_", _ALNUM + "{37,}"),
    ("resend-key", "re_", _ALNUM + "{8}_" + _ALNUM + "{24}" + _END),
    ("rubygems-key", "rubygems_", _HEX + "{48,}"),
    ("salesforce-token", "00D", _ALNUM + r"{12}![\w.]{80,}"),
    ("sendgrid-key", "SG.", r"[\w-]{20,24}\.[\w-]{39,}"),
    ("sentry-token", "sntrys_ sntryu_ sntrya_", r"[\w+/=-]{50,}"),
    ("shopify-token", "shpat_ shpca_ shppa_ shpss_", _ALNUM + "{32,}"),
    ("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxc- xoxe- xapp-", r"\d[A-Za-z0-9-]{20,}"),
    ("slack-token", "xoxd-", r"[\w%+/=]{40,}"),
    ("sonar-token", "squ_ sqp_ sqa_", _HEX + "{40,}"),
    ("sourcegraph-token", "sgp_", r"\w{40,}"),
    ("square-token", "sq0atp- sq0csp-", _URL64 + "{22,}"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", _ALNUM + "{16,}"),
    ("supabase-key", "sbp_ sb_secret_", _URL64 + "{30,}"),
    ("tailscale-key", "tskey-", _URL64 + "{24,}"),
    ("tavily-key", "tvly-", _URL64 + "{30,}"),
    ("tencent-key", "AKID", _ALNUM + "{32}" + _END),
    ("together-key", "tgp_v1_", _URL64 + "{40,}"),
    ("vault-token", "hvs. hvb. hvr.", _URL64 + "{24,}"),
    ("vercel-token", "vcp_ vck_ vci_ vca_ vercel_blob_rw_", r"\w{40,}"),
    ("webhook-secret", "whsec_", _BASE64 + "{24,}"),
    ("xai-key", "xai-", _ALNUM + "{60,}"),
]  # fmt: skip
_GLUED = {"github-token", "anthropic-key"}
"""Distinct enough to be taken even from the middle of a word."""

_WEBHOOKS = [  # kind, the address, what stays of its path, the secret
    ("slack-webhook", "hooks.slack.com/", "(?:services|workflows|triggers)/", r"[\w/]{30,}"),
    ("discord-webhook", "discord.com/api/ discordapp.com/api/", r"(?:v\d\d?/)?webhooks/\d{1,22}/", r"[\w-]{50,}"),
    ("teams-webhook", "office.com/webhook", "(?:b2)?/", r"[\w@/-]{80,}"),
    ("webhook", "hooks.zapier.com/hooks/catch/", "", r"\d{1,12}/\w{5,}"),
    ("webhook", "/bot/v2/hook/", "", "[0-9a-f-]{36,}"),
]

_INNER = [  # kind, a fixed part inside, what precedes it, what follows it
    ("azure-secret", "Q~", r"[\w~.-]{3}\d", r"[\w~.-]{30,}[\w~-]"),
    ("azure-secret", "JQQJ9", _BASE64 + "{52}", _BASE64 + "{26,}"),
    ("mailchimp-key", "-us", _EDGE + _HEX + "{32}", r"\d\d?(?![\w-])"),
    ("new-relic-key", "NRAL", "[a-z0-9]{36}", ""),
    ("telegram-token", ":AA", r"\d{8,10}", _URL64 + "{32,}"),
    ("terraform-token", ".atlasv1.", _ALNUM + "{14}", _URL64 + "{60,}"),
]
_AWS_SECRET = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/=])")


def _is_real(secret: str) -> bool:
    """Lenient: a made-up token of the right form is hidden, since a real one could look the same."""
    secret = secret[:48]  # what follows may be other text that touches it
    if is_masked(secret[:30]):
        return False
    return len(secret) < 20 or (secret.isalnum() and secret.isupper()) or wordiness(secret) < 0.85


def _token(kind: str, group: int | str, found: re.Match[str]) -> Iterator[Span]:
    if _is_real(found["rest"]):
        yield *found.span(group), kind


def _around(kind: str, before: str, found: re.Match[str]) -> Iterator[Span]:
    start = found.start()
    head = re.compile(before + r"\Z", re.ASCII).search(found.string, max(0, start - 52), start)
    if head and _is_real(found[0]):
        yield head.start(), found.end(), kind


def _aws(found: re.Match[str]) -> Iterator[Span]:
    """The secret half has no form of its own, but often follows the id without a name, as in the console's CSV."""
    if not is_masked(found[0][4:]):
        yield *found.span(), "aws-key"
        for secret in _AWS_SECRET.finditer(found.string[found.end() : found.end() + 150]):
            if is_random(secret[0]) and secret[0] != secret[0].lower():
                yield found.end() + secret.start(), found.end() + secret.end(), "aws-key"


def _unnamed_key(found: re.Match[str]) -> Iterator[Span]:
    if is_random(found[0][3:]) and not found[0].startswith(("sk-ecdsa-", "sk-ssh-")):  # OpenSSH's types of key
        yield *found.span(), "api-key"


def _jwt(found: re.Match[str]) -> Iterator[Span]:
    if found["rest"] and len(found["head"]) >= 10:
        yield *found.span(), "jwt"


def _any(literals: str) -> str:
    return f"(?:{'|'.join(map(re.escape, literals.split()))})"


RULES = [
    *(
        Rule(
            heads.split(),
            f"{'' if kind in _GLUED else _EDGE}{_any(heads)}(?P<rest>{rest}){_TOUCHING}",
            partial(_token, kind, 0),
        )
        for kind, heads, rest in _PREFIXED
    ),
    *(
        Rule(hosts.split(), f"{_any(hosts)}{path}(?P<rest>{secret})", partial(_token, kind, "rest"))
        for kind, hosts, path, secret in _WEBHOOKS
    ),
    *(Rule([part], re.escape(part) + after, partial(_around, kind, before)) for kind, part, before, after in _INNER),
    Rule(["AKIA", "ASIA"], _EDGE + r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9+])", _aws),
    Rule(
        ["eyJ"], _EDGE + r"(?P<head>eyJ[\w=-]*+)(?P<rest>\.[\w=-]{10,}+(?:\.[\w=-]++){0,3}|\.(?:\.[\w-]++){3})?", _jwt
    ),
    Rule(["sk-", "sk_"], _EDGE + r"sk[-_][\w-]{24,}", _unnamed_key),  # the form that many providers have copied
]
