#!/bin/bash
# Builds a wheel in dist/ that carries its system libraries, and so installs without them. Arguments go to pip wheel.
# Needs: pip install auditwheel patchelf
set -euo pipefail

cd "$(dirname "$0")/.."
# The build takes minutes, so a missing tool should stop the script first.
for tool in auditwheel patchelf; do python3 -m pip show "$tool" >/dev/null; done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python3 -m pip wheel --no-deps --wheel-dir "$scratch" "$@" .
# cuBLAS is loaded only when a GPU is used, so auditwheel does not see it and leaves it out.
python3 -m auditwheel repair --wheel-dir dist "$scratch"/*.whl
