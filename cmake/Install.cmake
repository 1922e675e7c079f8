# The installed library: one shared object with the engine and its dependencies inside, and the public headers.
# A shared library needs a source of its own.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/libcorr.cpp CONTENT "")
add_library(corr_shared SHARED ${PROJECT_BINARY_DIR}/libcorr.cpp)
add_library(corr::corr ALIAS corr_shared)
target_link_libraries(corr_shared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,corr_library>)
target_link_options(corr_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/libcorr.map)
target_include_directories(corr_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/host/include>)
target_compile_features(corr_shared INTERFACE cxx_std_20)
set_target_properties(corr_shared PROPERTIES OUTPUT_NAME corr EXPORT_NAME corr VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/corr)
install(TARGETS corr_shared EXPORT corr INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/host/include/corr TYPE INCLUDE)
install(EXPORT corr NAMESPACE corr:: FILE corrConfig.cmake DESTINATION ${package_folder})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(corrConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/corrConfigVersion.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/NOTICE TYPE DOC)
