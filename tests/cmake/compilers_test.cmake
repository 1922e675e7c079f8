cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/Compilers.cmake)

# A refusal ends the process, so the script runs itself again for each compiler.
if(DEFINED COMPILER)
  corr_check_compiler(${COMPILER} ${VERSION})
  return()
endif()

function(expect_compiler id version pattern)
  execute_process(COMMAND ${CMAKE_COMMAND} -DCOMPILER=${id} -DVERSION=${version} -P ${CMAKE_CURRENT_LIST_FILE}
                  ERROR_VARIABLE said)
  if(NOT said MATCHES "${pattern}")
    message(SEND_ERROR "${id} ${version} got '${said}'")
  endif()
endfunction()

function(expect_architectures toolkit_version wanted)
  corr_cuda_architectures(chosen ${toolkit_version})
  if(NOT chosen STREQUAL wanted)
    message(SEND_ERROR "CUDA ${toolkit_version} got ${chosen}, not ${wanted}")
  endif()
endfunction()

expect_compiler(GNU 9.4.0 "GNU 9.4.0, is too old")
expect_compiler(Clang 10.0.0 "Clang 10.0.0, is too old")
expect_compiler(GNU 12.2.0 "^$")
expect_compiler(IntelLLVM 2024.1 "^$")

unset(ENV{CUDAARCHS})
expect_architectures(12.4.131 "75-real;80;90-real")
expect_architectures(12.8.61 "75-real;80;90-real;100-real;120-real")
set(ENV{CUDAARCHS} "86;89-real")
expect_architectures(13.0.88 "86;89-real")
