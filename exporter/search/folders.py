"""Where the index and the vectors lie, and how what has left the archive leaves those in the cache."""

from pathlib import Path

from exporter.archive.location import CACHE

SITE_INDEX, CACHE_INDEX = "site/search", f"{CACHE}/search"
VECTORS = f"{CACHE}/vectors"


def drop_outdated(root: Path, hashes: dict[str, str], purged: bool) -> None:
    """For a build, once the Markdown is written. `hashes` has each document's content hash by its id.

    `purged` says that text may have been hidden or removed. Otherwise earlier vectors stay, to be used again.
    """
    for path in vector_files(root):
        id, _, rest = path.name.partition("-")
        if id not in hashes or (purged and not rest.startswith(hashes[id])):
            path.unlink(missing_ok=True)
    if purged:
        drop_cached_index(root)


def vector_files(root: Path) -> list[Path]:
    if (root / VECTORS).is_symlink():  # they get deleted, and the archive may be a clone of someone else's
        (root / VECTORS).unlink()
    return list((root / VECTORS).glob("*.npy"))


def drop_cached_index(root: Path) -> None:
    import shutil

    shutil.rmtree(root / CACHE_INDEX, ignore_errors=True)
