# Most of a source's compile time goes into the standard headers, so each kind of target parses them once.
set(CORR_COMMON_HEADERS <algorithm> <array> <atomic> <chrono> <cmath> <condition_variable> <filesystem> <functional>
    <memory> <mutex> <optional> <span> <string> <thread> <unordered_map> <variant> <vector> <fmt/core.h>)

function(corr_precompile target)
  set(headers ${CORR_COMMON_HEADERS} ${ARGN})
  list(TRANSFORM headers REPLACE "^<(.*)>$" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

# Much of the rest goes into instantiating the same templates in every source, and clang-tidy's into walking them. So a
# target's sources are compiled as one translation unit, in which their private names must differ.
function(corr_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CORR_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  # g++ takes the sources in a unit for headers, and warns of their private types.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endfunction()

# For a large target: one unit for each folder beside its CMakeLists.txt, subfolders included.
function(corr_unite_by_folder target)
  corr_unite(${target})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE inside)
    string(REGEX MATCH "^[^/]+" folder ${inside})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()
