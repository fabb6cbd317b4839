"""Runs clang-tidy on those of the named files that build/ compiles. scripts/lint calls it.

Headers are checked through the files that include them. Most of the time goes to the same library
headers again and again, so files that are compiled alike are first checked as one text. Wherever
that finds anything, the files are checked one by one, and only those findings count.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

WORK = Path("build/lint-tools").resolve()
# Older versions spend two thirds of their time checking the system's headers, only to drop what
# they find there.
TIDY = "clang-tidy-22"

Flags = tuple[str, ...]


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def batches(wanted: set[Path]) -> list[tuple[Flags, list[Path]]]:
    """Files with their flags. One that the build compiles several times is taken once."""
    groups: dict[tuple[Flags, str], list[Path]] = {}
    for entry in reversed(json.loads(Path("build/compile_commands.json").read_text())):
        words = shlex.split(entry["command"])
        flags = (*words[1 : words.index("-o")], "-Wno-unknown-warning-option")
        unity = entry["file"] if "/Unity/" in entry["file"] else ""
        names = (
            re.findall(r'#include "(.*)"', Path(unity).read_text()) if unity else [entry["file"]]
        )
        for file in (Path(name).resolve() for name in names):
            if file in wanted:
                wanted.remove(file)
                groups.setdefault((flags, unity), []).append(file)
    return [(flags, files) for (flags, _), files in groups.items()]


class Checker:
    def __init__(self, many: bool) -> None:
        recent = bool(shutil.which(TIDY))
        self.program = TIDY if recent else "clang-tidy"
        self.joins = recent and many
        self.extra: list[str] = []
        if recent:
            # GCC 12's library calls its own deprecated functions. GCC also lends its omp.h.
            (WORK / "quiet").write_text("[deprecated-declarations]\nsrc:*/include/c++/*\n")
            lent = run("g++", "-print-file-name=include").stdout.strip()
            self.extra = [f"--warning-suppression-mappings={WORK}/quiet", f"-idirafter{lent}"]
        elif many:
            print(f"lint: {TIDY} is not installed, so this will be slow")

    def findings(self, file: Path, flags: Flags) -> str:
        done = run(
            self.program, "--quiet", "--config-file=.clang-tidy", file, "--", *flags, *self.extra
        )
        return f"{done.stdout}lint: {file} fails\n" if done.returncode else ""

    def check(self, flags: Flags, files: list[Path]) -> str:
        if self.joins and len(files) > 1:
            joined = WORK / f"{files[0].parent.name}-{files[0].name}"
            joined.write_text("".join(file.read_text() for file in files))
            # Joining causes compiler warnings of its own. scripts/ports has clang's for each file.
            if not self.findings(joined, (*flags, "-w")):
                return ""
        return "".join(self.findings(file, flags) for file in files)


def main() -> int:
    wanted = {Path(name).resolve() for name in sys.argv[1:]}
    checker = Checker(many=len(wanted) > 8)
    work = batches(wanted)
    if not checker.joins:
        work = [(flags, [file]) for flags, files in work for file in files]
    work.sort(key=lambda batch: -len(batch[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = "".join(pool.map(lambda batch: checker.check(*batch), work))
    print(found, end="")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
