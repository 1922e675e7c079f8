#!/bin/bash
# Makes the R package's source tarball, which carries the library's sources and so installs without this checkout.
#   scripts/build-r-package.sh [FOLDER]     default: dist
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/..")
folder=${1:-$checkout/dist}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cp -R "$checkout/r" "$scratch"
mkdir -p "$scratch/r/tools/corr" "$folder"
cp -R "$checkout"/{CMakeLists.txt,LICENSE,NOTICE,app,cmake,host,kernels} "$scratch/r/tools/corr"
cp "$checkout/scripts/setup.sh" "$scratch/r/tools/corr"
cd "$folder"
R CMD build "$scratch/r"
