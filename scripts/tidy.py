"""Runs clang-tidy on the given sources: tidy.py BUILD_FOLDER FILE...

Nearly all of clang-tidy's time goes into the standard headers, so a folder's files are checked as one unit. Where
their private names clash, the unit is split.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = ["clang-tidy-14", "--quiet"]
Flags = tuple[str, ...]


def compiler_flags(build: Path) -> dict[Path, Flags]:
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        if "-include" in words:  # clang cannot load g++'s precompiled header.
            del words[words.index("-include") : words.index("-include") + 2]
        flags[Path(entry["file"]).resolve()] = tuple(words[1 : words.index("-o")])
    return flags


def findings(build: Path, arguments: list[str]) -> str:
    done = subprocess.run([*CLANG_TIDY, *arguments], cwd=build, capture_output=True, text=True, check=False)
    return f"{done.stdout}{done.stderr}exit status {done.returncode}\n" if done.returncode else ""


def check(build: Path, files: list[Path], flags: Flags) -> str:
    # For a file that this build leaves out, clang-tidy borrows a neighbour's flags.
    if not flags:
        return findings(build, ["-p", str(build), *map(str, files)])
    if len(files) == 1:
        return findings(build, [str(files[0]), "--", *flags])
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=build) as unit:
        unit.writelines(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files)
        unit.flush()
        text = findings(build, [unit.name, "--", *flags])
    if "clang-diagnostic-error" not in text:
        return text
    half = len(files) // 2
    return check(build, files[:half], flags) + check(build, files[half:], flags)


def main() -> int:
    build, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    flags_of = compiler_flags(build)
    units = defaultdict(list)
    for file in files:
        units[file.parent, flags_of.get(file, ())].append(file)
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for text in pool.map(lambda key: check(build, units[key], key[1]), units):
            print(text, end="", flush=True)
            failed |= bool(text)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
