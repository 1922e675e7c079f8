#!/bin/bash
# Checks format and lints all code. clang-tidy reads the build folder that scripts/test.sh makes.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh lint
files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }
compilable=('*.cpp')
grep -q CORR_WITH_CUDA=1 build/compile_commands.json || compilable+=(':!*/gpu/*')
status=0
set -x
files '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-14 --dry-run -Werror || status=1
shellcheck scripts/*.sh .ci/run r/configure r/cleanup || status=1
Rscript scripts/lint.R || status=1
.venv/bin/python -m ruff check || status=1
files '*.py' '*.pyi' | xargs -0 .venv/bin/python -m ruff format --check || status=1
.venv/bin/python -m mypy && .venv/bin/python -m mypy scripts || status=1
# R compiles its package's source, so the build folder does not know these headers.
CPLUS_INCLUDE_PATH=$(Rscript -e 'cat(R.home("include"), system.file("include", package = "cpp11"), sep = ":")')
export CPLUS_INCLUDE_PATH
files "${compilable[@]}" | xargs -0 .venv/bin/python scripts/tidy.py build || status=1
exit $status
