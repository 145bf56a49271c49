"""Builds a package in Fission's Python builder. Its own command would have pip resolve a lock again.

It ships as `_fission/install.py`, and carries out the `install.json` beside it: see src/archive/python/order.ts.
"""

from __future__ import annotations

import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Batch = dict[str, Any]

ORDER = json.loads(Path(__file__).with_name("install.json").read_text("utf-8"))
OUTPUT = Path(os.environ["DEPLOY_PKG"])


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


class Installer:
    def __init__(self, scratch: str) -> None:
        self.scratch = scratch

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def listing(self, option: str, lines: list[str]) -> list[str]:
        file = self.folder() / "list.txt"
        file.write_text("\n".join(lines), "utf-8")
        return [option, str(file)]

    def pip(self, *arguments: str) -> None:
        quiet = {"PIP_NO_INPUT": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_ROOT_USER_ACTION": "ignore"}
        subprocess.run([sys.executable, "-m", "pip", *arguments], env={**os.environ, **quiet, **ORDER["variables"]}, check=True)

    def install(self, lines: list[str], *options: str) -> Path:
        """Into a folder of its own, since pip skips a namespace package that its target has already."""
        target = self.folder()
        self.pip("install", "--target", str(target), *self.listing("-r", lines), *options)
        return target

    def exact(self, batch: Batch) -> Path:
        lines, index = batch["lines"], batch.get("index")
        if "links" in batch:
            return self.install(lines, "--no-deps", "--no-index", "--find-links", batch["links"])
        if not index:
            return self.install(lines, "--no-deps")
        try:
            return self.install(lines, "--no-deps", "--retries", "1", "--index-url", index)
        except subprocess.CalledProcessError:
            if not batch.get("isHashed"):
                raise
        print("Trying the builder's own indexes. The lock's hashes still apply.", flush=True)
        return self.install(lines, "--no-deps")

    def tied(self, batch: Batch) -> list[str]:
        """pip cannot tie a name to an index, so it gets the files."""
        if "index" not in batch:
            return batch["lines"]
        files = self.folder()
        self.pip("download", "--no-deps", "--dest", str(files), "--index-url", batch["index"], *self.listing("-r", batch["lines"]))
        return [*batch["lines"], *map(str, files.iterdir())]

    def resolved(self) -> list[Path]:
        lines = [line for batch in ORDER["open"] for line in self.tied(batch)]
        target = self.install(lines, *self.listing("-c", ORDER["constraints"]))
        found = {normalized(each.metadata["Name"]): each for each in importlib.metadata.distributions(path=[str(target)])}
        overrides = {line: found[name] for line in ORDER["overrides"] if (name := re.split(r"[^\w-]", line)[0]) in found}
        for distribution in set(overrides.values()):
            for file in distribution.files or []:
                if ".." not in file.parts:
                    (target / file).unlink(missing_ok=True)
        return [target, *([self.install(list(overrides), "--no-deps")] if overrides else [])]


def merge(installed: Path) -> None:
    """The package's own files stay."""
    for file in installed.rglob("*"):
        target = OUTPUT / file.relative_to(installed)
        if file.is_file() and not target.exists() and not any(folder.is_file() for folder in target.parents):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, target)


def main() -> None:
    # Before any backend has left its litter.
    shutil.copytree(".", OUTPUT)
    shutil.rmtree(OUTPUT / "_fission" / "supplies", ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=OUTPUT.parent) as scratch:
        installer = Installer(scratch)
        for installed in [*map(installer.exact, ORDER["exact"]), *(installer.resolved() if ORDER["open"] else [])]:
            merge(installed)


try:
    main()
except subprocess.CalledProcessError as failure:
    sys.exit(failure.returncode)
