# What `cmake --install` puts under a prefix, which may be moved afterwards. In a
# wheel the prefix is the Python package's folder.

include(CMakePackageConfigHelpers)

set_target_properties(Ingot ingot-program ingot-opt PROPERTIES
                      INSTALL_RPATH "$ORIGIN/../lib;${LLVM_LIBRARY_DIR}")
# The packages of the libraries that the programs load.
file(REAL_PATH ${Protobuf_LITE_LIBRARY} protobuf)
string(REGEX REPLACE ".*\\.so\\.([0-9]+).*" "libprotobuf-lite\\1" protobuf ${protobuf})
set_target_properties(ingot-program PROPERTIES
  EXPORT_NAME Compiler EXPORT_PROPERTIES INGOT_PACKAGES
  INGOT_PACKAGES "libllvm22 libmlir-22 ${protobuf}")
install(TARGETS ingot-program EXPORT IngotTargets DESTINATION bin)
install(TARGETS ingot-opt DESTINATION bin)
install(TARGETS Ingot EXPORT IngotTargets DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/
        DESTINATION include FILES_MATCHING
        PATTERN *.h PATTERN *.h.inc PATTERN *.td PATTERN CMakeFiles EXCLUDE)
if(SKBUILD)
  install(TARGETS _native DESTINATION .)
else()
  # At the same depth as in the build tree, so that its links to bin/ hold.
  install(DIRECTORY ${PROJECT_BINARY_DIR}/python/ingot DESTINATION python
          USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
endif()

set(destination lib/cmake/Ingot)
configure_package_config_file(cmake/IngotConfig.cmake.in IngotConfig.cmake
                              INSTALL_DESTINATION ${destination})
write_basic_package_version_file(IngotConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(EXPORT IngotTargets NAMESPACE Ingot:: DESTINATION ${destination})
install(FILES ${PROJECT_BINARY_DIR}/IngotConfig.cmake
              ${PROJECT_BINARY_DIR}/IngotConfigVersion.cmake
              cmake/IngotModel.cmake cmake/IngotPlugin.cmake
        DESTINATION ${destination})
