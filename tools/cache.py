"""The programs that the tests install for themselves, kept outside the checkout."""

import fcntl
import os
import shutil
from collections.abc import Callable
from pathlib import Path


def cache_directory() -> Path:
    default = Path.home() / ".cache/dsquery"
    return Path(os.environ.get("DSQUERY_CACHE", default)).resolve()


def installed(name: str, install: Callable[[Path], None]) -> Path:
    """A directory of the cache, which install fills unless it has done so before."""
    prefix = cache_directory() / name
    complete = prefix / ".complete"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with open(prefix.parent / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            install(prefix)
            complete.touch()
    return prefix
