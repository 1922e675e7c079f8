#!/bin/bash
# Configures and builds: scripts/build.sh FOLDER [CMAKE OPTION...]
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$1
shift
# A folder keeps the generator that it was made with.
[[ -f $folder/CMakeCache.txt ]] || export CMAKE_GENERATOR=Ninja
if command -v ccache >/dev/null; then
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache
  # Without this ccache gives up on sources that use a precompiled header.
  export CCACHE_SLOPPINESS=${CCACHE_SLOPPINESS:-pch_defines,time_macros}
fi
cmake -S . -B "$folder" "$@"
cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
