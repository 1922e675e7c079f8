# Stops with a plain message, instead of pages of template errors, if the C++ compiler lacks the C++20 that corr uses.
function(corr_check_compiler id version)
  set(oldest_GNU 11)
  set(oldest_Clang 14)
  if(DEFINED oldest_${id} AND version VERSION_LESS oldest_${id})
    message(FATAL_ERROR "The C++ compiler, ${id} ${version}, is too old: corr needs GCC ${oldest_GNU} or Clang "
                        "${oldest_Clang}, or newer. Name one with -DCMAKE_CXX_COMPILER=g++-12 in a fresh build folder.")
  endif()
endfunction()

# Sets `result` to the architectures in the environment's CUDAARCHS, or else to those that this CUDA Toolkit knows.
function(corr_cuda_architectures result toolkit_version)
  # Code for sm_80 also runs on 86 and 89. The driver compiles its PTX for the others: Jetson's 87, and newer cards.
  set(architectures 75-real 80 90-real)
  if(toolkit_version VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real)
  endif()
  if(NOT "$ENV{CUDAARCHS}" STREQUAL "")
    set(architectures $ENV{CUDAARCHS})
  endif()
  set(${result} ${architectures} PARENT_SCOPE)
endfunction()
