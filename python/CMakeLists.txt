corr_require(Python python3-dev 3.10 COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT nanobind_DIR)
  message(FATAL_ERROR "corr needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(corr_python NB_SUPPRESS_WARNINGS arrow_stream.cpp borrowed_array.cpp call.cpp columns.cpp errors.cpp
                    merging.cpp module.cpp sources.cpp)
target_link_libraries(corr_python PRIVATE corr_library)
corr_unite(corr_python)
# The static CUDA runtime stays private, so that it cannot be confused with PyTorch's or CuPy's.
target_link_options(corr_python PRIVATE LINKER:--exclude-libs,ALL)

# This folder of the build tree is importable as it stands.
set(package ${CMAKE_CURRENT_BINARY_DIR}/corr)
set_target_properties(corr_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/corr corr/*.py corr/dask)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/corr/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
  # Where NVIDIA's pip packages keep cuBLAS and cuSOLVER of CUDA 13 and 12, seen from a folder in site-packages.
  set(beside "$ORIGIN/../nvidia/cu13/lib" "$ORIGIN/../nvidia/cublas/lib" "$ORIGIN/../nvidia/cusolver/lib")
  # The stubs of cmake/Formats.cmake lie in the package.
  list(APPEND beside "$ORIGIN/../corr")
  if(CORR_STUBS)
    add_dependencies(corr_python ${CORR_STUBS})
  endif()
  # The command starts in bin/, and auditwheel moves it to such a folder.
  list(TRANSFORM beside REPLACE "/\\.\\./"
       "/../lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/" OUTPUT_VARIABLE from_bin)
  set_target_properties(corr_python PROPERTIES INSTALL_RPATH "${beside}")
  set_target_properties(corr_cli PROPERTIES INSTALL_RPATH "${from_bin};${beside}")
  install(TARGETS corr_python LIBRARY DESTINATION corr COMPONENT python)
  install(TARGETS corr_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
