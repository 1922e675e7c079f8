if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "The fuzz targets need libFuzzer: configure with -DCMAKE_CXX_COMPILER=clang++")
endif()

# Each target compiles only the parser that it fuzzes, so that the rest needs no instrumented build.
set(host ${PROJECT_SOURCE_DIR}/host)
add_library(fuzz_base STATIC ${host}/core/bytes.cpp ${host}/core/error.cpp ${host}/core/precondition.cpp
                             ${host}/source/memory_source.cpp ${host}/core/copy.cpp)
target_include_directories(fuzz_base PUBLIC ${host} ${host}/include)
target_compile_definitions(fuzz_base PUBLIC _GLIBCXX_ASSERTIONS ZLIB_CONST)
target_compile_options(fuzz_base PUBLIC -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_options(fuzz_base PUBLIC -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzz_base PUBLIC fmt::fmt)

file(GLOB table_sources CONFIGURE_DEPENDS ${host}/formats/table/*.cpp)
set(table_needs core/heartbeat core/host_memory core/memory_meter core/text core/thread_pool core/timeline
                files/file_version files/paths formats/reading/inflater source/chronology source/source
                source/suspect_values)
list(TRANSFORM table_needs REPLACE .+ ${host}/\\0.cpp)
add_executable(fuzz_table table_fuzzer.cpp ${table_sources} ${table_needs})
target_link_libraries(fuzz_table PRIVATE fuzz_base ZLIB::ZLIB Threads::Threads)

add_executable(fuzz_npy npy_fuzzer.cpp ${host}/formats/array/npy.cpp ${host}/formats/array/array_layout.cpp)
target_link_libraries(fuzz_npy PRIVATE fuzz_base)

set(reading_needs core/heartbeat core/host_memory core/memory_meter core/text core/thread_pool core/timeline
                  files/file_version files/input_file files/paths source/source formats/array/array_layout
                  formats/reading/allowance formats/reading/described_source formats/reading/inflater
                  formats/reading/text_lines formats/table/byte_stream formats/table/decoding)
list(TRANSFORM reading_needs REPLACE .+ ${host}/\\0.cpp)
add_library(fuzz_reading STATIC ${reading_needs})
target_include_directories(fuzz_reading PUBLIC ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(fuzz_reading PUBLIC fuzz_base ZLIB::ZLIB Threads::Threads)

# The target fuzz_<name>, of <name>_fuzzer.cpp and the given sources under host/.
function(corr_add_reader_fuzzer name)
  list(TRANSFORM ARGN REPLACE .+ ${host}/\\0.cpp OUTPUT_VARIABLE sources)
  add_executable(fuzz_${name} ${name}_fuzzer.cpp ${sources})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_reading)
endfunction()

corr_add_reader_fuzzer(plink formats/plink/bed_file formats/plink/plink_format formats/plink/region)
corr_add_reader_fuzzer(market formats/matrix_market/market_body formats/matrix_market/market_header
                       formats/matrix_market/market_matrix formats/table/numbers formats/table/words core/machine
                       core/control_groups source/sparse_matrix source/sparse_source)
if(CORR_WITH_IMAGES)
  corr_add_reader_fuzzer(image formats/array/array_file formats/array/bin formats/array/npy formats/brain/cifti_xml
                         formats/brain/image_file formats/brain/nifti_header formats/brain/nifti_source
                         formats/brain/open_image formats/brain/voxel_choice formats/brain/voxel_file)
  target_link_libraries(fuzz_image PRIVATE ${CORR_PUGIXML_LIBRARY})
endif()
