#!/bin/bash
# Builds the host code and runs its tests under AddressSanitizer with UBSan, then under ThreadSanitizer.
#   scripts/sanitize.sh address,undefined     only one of them; or: thread
#   scripts/sanitize.sh --quick               as CI does: ASan with UBSan, in less than half the time
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh test
flags="-O1 -g1"
left_out='^$'
if [[ ${1:-} == --quick ]]; then
  set -- address,undefined
  # These of UBSan's checks guard every use of a pointer, and ASan catches most of what they do.
  flags+=" -fno-sanitize=null,alignment,vptr,pointer-overflow,object-size,nonnull-attribute"
  # Tests of accuracy and load on large data reach the same code as the small ones.
  left_out='VeryLongRows|LongSums|MillionsOf|JobsOfManyPanels|ThousandsOf|HasTheSameBytesForAnyTiles'
fi
(($#)) || set -- address,undefined thread
# Tests of absurd sizes expect an allocation to fail, not the process.
export ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1
export UBSAN_OPTIONS=print_stacktrace=1
for sanitizers in "$@"; do
  folder=build-${sanitizers%%,*}
  scripts/build.sh "$folder" -DCORR_SANITIZE="$sanitizers" -DCORR_CUDA=OFF -DCORR_TESTS=ON -DCORR_BENCH=OFF \
    -DCMAKE_CXX_FLAGS_RELEASE="$flags"
  # The sanitizers of g++ 12 and 13 crash under the address randomization of recent kernels.
  setarch --addr-no-randomize ctest --test-dir "$folder" --output-on-failure --no-tests=error --parallel "$(nproc)" \
    --exclude-regex "$left_out"
done
