# Most of a source's compile time goes into the standard headers, so each kind of target parses them once.
set(CORR_COMMON_HEADERS <algorithm> <array> <atomic> <chrono> <cmath> <condition_variable> <filesystem> <functional>
    <memory> <mutex> <optional> <span> <string> <thread> <unordered_map> <variant> <vector> <fmt/core.h>)

function(corr_precompile target)
  set(headers ${CORR_COMMON_HEADERS} ${ARGN})
  list(TRANSFORM headers REPLACE "^<(.*)>$" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()
