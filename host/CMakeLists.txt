# All of the library. The command, the Python module, libcorr.so and the tests each link it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(CORR_WITH_CUDA)
  list(FILTER sources EXCLUDE REGEX /gpu/without_cuda)
  list(APPEND sources $<TARGET_OBJECTS:corr_portable_kernels> $<TARGET_OBJECTS:corr_hopper_kernels>)
else()
  list(FILTER sources EXCLUDE REGEX "/host/gpu/")
  list(APPEND sources gpu/batch_layout.cpp gpu/choices.cpp gpu/encoded_layout.cpp gpu/layout.cpp gpu/reducer_layout.cpp
       gpu/stage_layout.cpp gpu/without_cuda.cpp)
endif()
corr_drop_unbuildable_formats(sources)
add_library(corr_library STATIC ${sources})
corr_precompile(corr_library)
corr_unite_by_folder(corr_library)
target_include_directories(corr_library PUBLIC include ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(corr_library SYSTEM PRIVATE ${CORR_STB_INCLUDE_DIR})
target_link_libraries(corr_library
                      PUBLIC corr_kernels fmt::fmt Threads::Threads
                      PRIVATE BLAS::BLAS Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json PNG::PNG ZLIB::ZLIB
                              ${CMAKE_DL_LIBS})
corr_use_format_libraries(corr_library)
# These let the compiler vectorize the sums that are marked for it, and loops that skip gaps.
target_compile_options(corr_library PRIVATE -fopenmp-simd -fno-trapping-math)
target_compile_definitions(corr_library PRIVATE ZLIB_CONST CORR_VERSION="${PROJECT_VERSION}"
                           CORR_FONT_FILE="${CORR_FONT_FILE}" CORR_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
