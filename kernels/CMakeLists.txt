add_library(corr_kernels INTERFACE)
target_include_directories(corr_kernels INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(corr_kernels INTERFACE CORR_WITH_CUDA=$<BOOL:${CORR_WITH_CUDA}>)
if(NOT CORR_WITH_CUDA)
  return()
endif()
target_link_libraries(corr_kernels INTERFACE CUDA::cudart_static)

file(GLOB portable_sources CONFIGURE_DEPENDS *.cu)
list(FILTER portable_sources EXCLUDE REGEX "fused_product|fused_sums|screening|thin_product")
add_library(corr_portable_kernels OBJECT ${portable_sources})

# wgmma exists only in sm_90a, which CMake 3.25 cannot name.
add_library(corr_hopper_kernels OBJECT fused_product.cu fused_sums.cu screening.cu thin_product.cu)
set_target_properties(corr_hopper_kernels PROPERTIES CUDA_ARCHITECTURES OFF)
target_compile_options(corr_hopper_kernels PRIVATE -gencode=arch=compute_90a,code=sm_90a)

foreach(target corr_portable_kernels corr_hopper_kernels)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
# It decodes the element types of the public API.
set_source_files_properties(decode.cu PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/host/include)
