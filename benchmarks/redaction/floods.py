"""Times a megabyte of nothing but assignments, beside a megabyte of Python's standard library."""

import random
import string
import sysconfig
import time
from pathlib import Path

from exporter.redact.redactor import Redactor
from exporter.settings import RedactSettings

SIZE = 1_000_000


def seconds(text: str) -> float:
    started = time.process_time()
    Redactor(RedactSettings())(text)
    return time.process_time() - started


def drawn(length: int) -> str:
    rng, alphabet = random.Random(0), string.ascii_letters + string.digits
    return "".join(f"password={''.join(rng.choices(alphabet, k=length))} " for _ in range(SIZE // length))


def main() -> None:
    texts = {
        "code": "".join(file.read_text("utf-8") for file in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))),
        "password=a": "password=a" * SIZE,
        "password=a1 password=a2 ...": "".join(f"password=a{number} " for number in range(SIZE // 10)),
        "random passwords of 16 characters": drawn(16),
        "random passwords of 300 characters": drawn(300),
    }
    for name, text in texts.items():
        half, whole = (min(seconds(text[:size]) for _ in range(3)) for size in (SIZE // 2, SIZE))
        print(f"{name}: {whole:.3f} CPU seconds, and {half:.3f} for half of it")


if __name__ == "__main__":
    main()
