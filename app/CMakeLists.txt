add_subdirectory(bench)

# All but main(), so that tests can also run the commands in their own process.
file(GLOB sources CONFIGURE_DEPENDS arguments/*.cpp commands/*.cpp terminal/*.cpp)
add_library(corr_app STATIC ${sources})
corr_precompile(corr_app)
corr_unite(corr_app)
target_include_directories(corr_app PUBLIC .)
target_link_libraries(corr_app PUBLIC corr_library corr_bench PRIVATE CLI11::CLI11)

add_executable(corr_cli main.cpp lean_start.cpp)
corr_unite(corr_cli)
target_link_libraries(corr_cli PRIVATE corr_app)
set_target_properties(corr_cli PROPERTIES OUTPUT_NAME corr RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS corr_cli)
