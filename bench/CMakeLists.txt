add_executable(engine_timer engine_timer.cpp)
target_link_libraries(engine_timer PRIVATE corr_library nlohmann_json::nlohmann_json)
if(CORR_WITH_CUDA)
  target_link_libraries(engine_timer PRIVATE CUDA::cudart_static)
  add_executable(kernel_timer kernel_timer.cpp)
  target_link_libraries(kernel_timer PRIVATE corr_library)
  # It sets kernels up as their tests do.
  target_include_directories(kernel_timer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
endif()
# run.py looks for it beside the corr program.
set_target_properties(engine_timer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(CORR_WITH_CUDA)
  add_executable(decode_timer decode_timer.cpp)
  target_link_libraries(decode_timer PRIVATE corr_library)
endif()
