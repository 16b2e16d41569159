"""Made-up secrets, assembled at run time so that no scanner finds one in the repository."""

import base64
import random
import string

from exporter.redact.redactor import Redactor
from exporter.settings import RedactSettings

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
redact = Redactor(RedactSettings())


def draw(length, alphabet=ALNUM, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def tokens(seed=0):
    """Pairs of a kind and a token."""

    def some(length, alphabet=ALNUM):
        return draw(length, alphabet, seed)

    url64 = ALNUM + "-_"
    return [
        ("anthropic-key", "sk-" + "ant-api03-" + some(93, url64) + "AA"),
        ("api-key", "sk-" + some(32, HEX)),
        ("aws-key", "AK" + "IA" + some(16, string.ascii_uppercase + "234567")),
        ("azure-secret", some(3) + "8Q" + "~" + some(34)),
        ("github-token", "gh" + "p_" + some(36)),
        ("github-token", "github" + "_pat_" + some(22) + "_" + some(59)),
        ("github-token", "gh" + "s_4711_ey" + "J" + some(33) + "." + some(60) + "." + some(43, url64)),
        ("gitlab-token", "gl" + "pat-" + some(20, url64)),
        ("google-key", "AI" + "za" + some(35, url64)),
        ("google-token", "ya" + "29." + some(120, url64)),
        ("huggingface-token", "hf" + "_" + some(34, string.ascii_letters)),
        ("jwt", "ey" + "J" + some(33) + ".ey" + "J" + some(60) + "." + some(43, url64)),
        ("npm-token", "npm" + "_" + some(36)),
        ("openai-key", "sk-" + "proj-" + some(156, url64)),
        ("openai-key", "sk-" + some(20) + "T3Blb" + "kFJ" + some(20)),
        ("openrouter-key", "sk-" + "or-v1-" + some(64, HEX)),
        ("pypi-token", "pypi-" + "AgEIcHlwaS5vcmc" + some(150, url64)),
        ("sendgrid-key", "SG" + "." + some(22) + "." + some(43)),
        ("slack-token", "xox" + "b-" + some(12, string.digits) + "-" + some(13, string.digits) + "-" + some(24)),
        ("stripe-key", "sk_" + "live_" + some(24)),
        ("telegram-token", some(10, string.digits) + ":A" + "A" + some(33, url64)),
    ]


def pem(label="RSA PRIVATE KEY", size=400, seed=0):
    """The lines, fences included."""
    body = base64.b64encode(random.Random(seed).randbytes(size)).decode()
    dashes = "-" * 5
    lines = [body[start : start + 64] for start in range(0, len(body), 64)]
    return [f"{dashes}BEGIN {label}{dashes}", *lines, f"{dashes}END {label}{dashes}"]
