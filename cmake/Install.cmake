# What `cmake --install` puts under a prefix, which may be moved afterwards.

include(CMakePackageConfigHelpers)

set_target_properties(Ingot ingot-program ingot-opt PROPERTIES
                      INSTALL_RPATH "$ORIGIN/../lib;${LLVM_LIBRARY_DIR}")
install(TARGETS ingot-program ingot-opt DESTINATION bin)
install(TARGETS Ingot EXPORT IngotTargets DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/
        DESTINATION include FILES_MATCHING
        PATTERN *.h PATTERN *.h.inc PATTERN *.td PATTERN CMakeFiles EXCLUDE)
# At the same depth as in the build tree, so that its link to `ingot` holds.
install(DIRECTORY ${PROJECT_BINARY_DIR}/python/ingot DESTINATION python
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

set(destination lib/cmake/Ingot)
configure_package_config_file(cmake/IngotConfig.cmake.in IngotConfig.cmake
                              INSTALL_DESTINATION ${destination})
write_basic_package_version_file(IngotConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
install(EXPORT IngotTargets NAMESPACE Ingot:: DESTINATION ${destination})
install(FILES ${PROJECT_BINARY_DIR}/IngotConfig.cmake
              ${PROJECT_BINARY_DIR}/IngotConfigVersion.cmake
              cmake/IngotPlugin.cmake
        DESTINATION ${destination})
