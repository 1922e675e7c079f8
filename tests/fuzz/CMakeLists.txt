if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "The fuzz targets need libFuzzer: configure with -DCMAKE_CXX_COMPILER=clang++")
endif()

# Each target compiles only the parser that it fuzzes, so that the rest needs no instrumented build.
set(host ${PROJECT_SOURCE_DIR}/host)
add_library(fuzz_base STATIC ${host}/core/bytes.cpp ${host}/core/error.cpp ${host}/core/precondition.cpp
                             ${host}/source/memory_source.cpp ${host}/core/copy.cpp)
target_include_directories(fuzz_base PUBLIC ${host} ${host}/include)
target_compile_definitions(fuzz_base PUBLIC _GLIBCXX_ASSERTIONS)
target_compile_options(fuzz_base PUBLIC -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_options(fuzz_base PUBLIC -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzz_base PUBLIC fmt::fmt)

file(GLOB table_sources CONFIGURE_DEPENDS ${host}/formats/table/*.cpp)
set(table_needs core/heartbeat core/host_memory core/memory_meter core/text core/thread_pool core/timeline
                files/file_version files/paths formats/reading/inflater source/source source/suspect_values)
list(TRANSFORM table_needs REPLACE .+ ${host}/\\0.cpp)
add_executable(fuzz_table table_fuzzer.cpp ${table_sources} ${table_needs})
target_link_libraries(fuzz_table PRIVATE fuzz_base ZLIB::ZLIB Threads::Threads)

add_executable(fuzz_npy npy_fuzzer.cpp ${host}/formats/array/npy.cpp ${host}/formats/array/array_layout.cpp)
target_link_libraries(fuzz_npy PRIVATE fuzz_base)
