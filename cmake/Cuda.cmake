# Sets CORR_WITH_CUDA, and enables the language if so.
set(CORR_WITH_CUDA OFF)
if(CORR_CUDA)
  find_package(CUDAToolkit QUIET)
endif()
if(NOT CORR_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "corr: building for the CPU only; the GPU backend needs the CUDA Toolkit, 12.0 or newer")
  return()
endif()
if(CUDAToolkit_VERSION VERSION_LESS 12.0)
  message(WARNING "corr: building for the CPU only, because ${CUDAToolkit_NVCC_EXECUTABLE} is CUDA ${CUDAToolkit_VERSION} "
                  "and the GPU backend needs 12.0 or newer. Name a newer one with -DCUDAToolkit_ROOT=FOLDER in a fresh "
                  "build folder, or say -DCORR_CUDA=OFF.")
  return()
endif()

set(CORR_WITH_CUDA ON)
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  corr_cuda_architectures(CMAKE_CUDA_ARCHITECTURES ${CUDAToolkit_VERSION})
endif()
enable_language(CUDA)
# CMake 3.25.1 does not know that nvcc speaks C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
