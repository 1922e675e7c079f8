# Most of a source's compile time goes into the standard headers, so each kind of target parses them once.
set(CORR_COMMON_HEADERS <algorithm> <array> <atomic> <chrono> <cmath> <condition_variable> <filesystem> <functional>
    <memory> <mutex> <optional> <span> <string> <thread> <unordered_map> <variant> <vector> <fmt/core.h>)

function(corr_precompile target)
  set(headers ${CORR_COMMON_HEADERS} ${ARGN})
  list(TRANSFORM headers REPLACE "^<(.*)>$" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

# Much of the rest goes into instantiating the same templates in every source, so a folder's sources are compiled as one
# translation unit. Their private names must therefore differ. CMake leaves out a source that has flags of its own.
function(corr_unite_folders target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CORR_UNITY} UNITY_BUILD_MODE GROUP)
  # g++ takes the sources in a unit for headers, and warns of their private types.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endfunction()
