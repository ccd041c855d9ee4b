"""Programs from conda-forge, and what it takes to compile against its PostgreSQL."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def cache_directory() -> Path:
    """Where downloads stay. Root's is outside its home, which servers cannot read."""
    if "DSQUERY_CACHE" in os.environ:
        return Path(os.environ["DSQUERY_CACHE"]).resolve()
    if os.geteuid() == 0:
        return Path("/var/cache/dsquery")
    return Path.home() / ".cache/dsquery"


def program(name: str, package: str) -> Path:
    """The path of one of a package's programs, installed on first use."""
    prefix = cache_directory() / package.replace("=", "-")
    path = prefix / "bin" / name
    if not path.exists():
        if not shutil.which("micromamba"):
            sys.exit(f"{package} comes from conda-forge: please install micromamba.")
        print(f"Installing {package} from conda-forge into {prefix}", flush=True)
        create = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(prefix)]
        subprocess.run([*create, "-c", "conda-forge", package], check=True)
    return path


def adapt_to_gcc(cflags: list[str], build: Path) -> list[str]:
    """conda-forge's compiler flags, made fit for the system's gcc.

    Its PostgreSQL 18 was configured with a newer gcc, and with an older C library,
    which still had xlocale.h.
    """
    shim = build / "shim"
    shim.mkdir(exist_ok=True)
    (shim / "xlocale.h").write_text("#include <locale.h>\n")
    known = [flag for flag in cflags if flag != "-Wmissing-variable-declarations"]
    return [*known, "-g", f"-I{shim.name}"]
