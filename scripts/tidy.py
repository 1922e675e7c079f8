"""Runs clang-tidy on the given sources: tidy.py BUILD_FOLDER FILE...

Nearly all of clang-tidy's time goes into the standard headers, so it checks the units in which the build unites its
sources.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def clang_flags(command: str) -> list[str]:
    words = shlex.split(command)
    if "-include" in words:  # clang cannot load g++'s precompiled header.
        del words[words.index("-include") : words.index("-include") + 2]
    return [word for word in words[1 : words.index("-o")] if not word.startswith("-mtls-dialect")]


def sources_in(unit: Path) -> set[Path]:
    if unit.parent.name != "Unity":
        return {unit}
    return {Path(name).resolve() for name in re.findall(r'#include "(.*)"', unit.read_text())}


def findings(build: Path, arguments: list[str]) -> str:
    done = subprocess.run(["clang-tidy-14", "--quiet", *arguments], cwd=build, capture_output=True, text=True)
    return f"{done.stdout}{done.stderr}exit status {done.returncode}\n" if done.returncode else ""


def main() -> int:
    build, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    config = f"--config-file={Path(__file__).resolve().parents[1] / '.clang-tidy'}"
    unchecked = set(files)
    runs = []
    commands = json.loads((build / "compile_commands.json").read_text())
    # A precompiled header is compiled with flags that suit no source.
    entries = [entry for entry in commands if "cmake_pch" not in entry["file"]]
    for entry in entries:
        unit = Path(entry["file"]).resolve()
        if unchecked & (sources := sources_in(unit)):
            unchecked -= sources
            runs.append([config, str(unit), "--", *clang_flags(entry["command"])])
    # What this build leaves out, such as the fuzz targets, borrows the library's flags.
    library = next(entry for entry in entries if "corr_library.dir" in entry["command"])
    runs += [[config, str(file), "--", *clang_flags(library["command"])] for file in sorted(unchecked)]
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for text in pool.map(lambda arguments: findings(build, arguments), runs):
            print(text, end="", flush=True)
            failed |= bool(text)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
