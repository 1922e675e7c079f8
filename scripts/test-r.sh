#!/bin/bash
# Checks the R package's tarball against a library that is built already, and runs the manual's R examples.
#   scripts/test-r.sh [BUILD_FOLDER]     default: build, as scripts/test.sh leaves it
# scripts/setup.sh lint installs what it needs.
# The package stays installed in BUILD_FOLDER/r/corrgpu.Rcheck, where bench/run.py finds it.
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/..")
CORR_BUILD=$(realpath "${1:-$checkout/build}")
export CORR_BUILD
rm -rf "$CORR_BUILD/r"
"$checkout/scripts/build-r-package.sh" "$CORR_BUILD/r"
cd "$CORR_BUILD/r"

# The check would fetch CRAN's index, only to look for circular dependencies. An empty repository stands in for it.
mkdir -p repository/src/contrib
touch repository/src/contrib/PACKAGES
echo "options(repos = c(CRAN = 'file://$PWD/repository'))" >profile.R

# R CMD check ends with status 0 after a warning.
if ! R_PROFILE_USER=$PWD/profile.R R CMD check --no-manual corrgpu_*.tar.gz ||
  grep -E '^Status:.*WARNING' corrgpu.Rcheck/00check.log; then
  tail -n 100 corrgpu.Rcheck/00install.out corrgpu.Rcheck/tests/*.Rout* >&2
  exit 1
fi

cd "$checkout"
.venv/bin/python -m pytest tests/docs -m needs_r
