# The CMake package. A wheel carries the same tree inside the Python package.
include(CMakePackageConfigHelpers)

set(package_dir ${install_root}lib/cmake/softroot)
install(TARGETS softroot EXPORT softroot-targets
        ARCHIVE DESTINATION ${install_root}lib
        INCLUDES DESTINATION ${install_root}include)
install(DIRECTORY cpp/include/ DESTINATION ${install_root}include)
install(EXPORT softroot-targets NAMESPACE softroot:: DESTINATION ${package_dir})

configure_package_config_file(cpp/cmake/softroot-config.cmake.in softroot-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(softroot-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/softroot-config.cmake
              ${PROJECT_BINARY_DIR}/softroot-config-version.cmake
        DESTINATION ${package_dir})
