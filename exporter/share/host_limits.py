"""The limits of the static hosts that people most often publish to."""

from collections.abc import Iterator

GITHUB_SITE = 10**9
GITHUB_FILE = 100 << 20
CLOUDFLARE_FILES = 20_000
CLOUDFLARE_FILE = 25 << 20
_ADVICE = "Publish fewer projects with --project, leave --images out, or choose another host."


def passed_limits(sizes: dict[str, int]) -> Iterator[str]:
    """A message for each limit that a site passes. `sizes` has the bytes of each of its files."""
    total, largest = sum(sizes.values()), max(sizes, key=sizes.__getitem__)
    file = f"{largest} has {sizes[largest] >> 20:,} MiB"
    if total > GITHUB_SITE:
        yield f"the site has {total / 10**9:.2f} GB, and GitHub Pages takes 1 GB at most. {_ADVICE}"
    if sizes[largest] > GITHUB_FILE:
        yield f"{file}, and GitHub refuses a file over 100 MiB. {_ADVICE}"
    if len(sizes) > CLOUDFLARE_FILES:
        yield f"the site has {len(sizes):,} files, and the free plan of Cloudflare Pages takes 20,000. {_ADVICE}"
    if sizes[largest] > CLOUDFLARE_FILE:
        yield f"{file}, and Cloudflare Pages refuses a file over 25 MiB. {_ADVICE}"
