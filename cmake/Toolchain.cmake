# Finds MLIR and sets the flags, the compiler cache and the precompiled header
# that every C++ target shares.

find_package(MLIR 22.1 REQUIRED CONFIG HINTS ${INGOT_LLVM_ROOT}/lib/cmake/mlir)
find_package(LLD REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/lld)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# Nearly all compile time is spent inside libLLVM and libMLIR, so a higher level
# would slow the build and gain nothing. Assertions stay on.
if(NOT CMAKE_BUILD_TYPE)
  string(APPEND CMAKE_CXX_FLAGS " -O1")
endif()
add_link_options(-fuse-ld=lld)

find_program(INGOT_CCACHE ccache)
if(INGOT_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1 CCACHE_PCH_EXTSUM=1
      CCACHE_SLOPPINESS=pch_defines,time_macros ${INGOT_CCACHE})
endif()

# The header is precompiled while configuring and named after everything that
# affects it, so that build trees can share one (and with it their cached
# objects) through INGOT_PCH_DIR.
set(default "$ENV{INGOT_PCH_DIR}")
if(NOT default)
  set(default ${PROJECT_BINARY_DIR}/pch)
endif()
set(INGOT_PCH_DIR ${default} CACHE PATH
    "Where the precompiled header of upstream includes is kept")
set(header ${CMAKE_CURRENT_LIST_DIR}/Upstream.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
separate_arguments(flags UNIX_COMMAND
                   "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}")
list(APPEND flags -std=c++20 -fPIC -isystem ${LLVM_INCLUDE_DIR} ${INGOT_SANITIZE_FLAGS})
file(READ ${header} text)
file(TIMESTAMP ${LLVM_INCLUDE_DIR}/mlir/IR/Operation.h installed)
string(MD5 key "${text} ${flags} ${CMAKE_CXX_COMPILER_VERSION} ${installed}")
set(pch ${INGOT_PCH_DIR}/${key}.pch)
if(NOT EXISTS ${pch})
  message(STATUS "Precompiling upstream headers")
  file(WRITE ${INGOT_PCH_DIR}/${key}.h "${text}")
  file(WRITE ${pch}.sum ${key})
  execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} ${flags} -fpch-instantiate-templates
            -Xclang -fno-pch-timestamp -x c++-header ${INGOT_PCH_DIR}/${key}.h
            -o ${pch}
    COMMAND_ERROR_IS_FATAL ANY)
endif()

# Links as a private dependency of every target that includes MLIR's headers.
add_library(IngotBuildFlags INTERFACE)
target_compile_options(IngotBuildFlags INTERFACE
  "SHELL:-include-pch \"${pch}\"" -Wall -Wextra -Wno-unused-parameter
  -Wno-missing-field-initializers ${INGOT_SANITIZE_FLAGS})
target_link_options(IngotBuildFlags INTERFACE ${INGOT_SANITIZE_LINK_FLAGS})
target_sources(IngotBuildFlags INTERFACE ${INGOT_SANITIZE_OBJECTS})
# CMake compiles programs with -fPIE, which the precompiled header refuses.
target_compile_options(IngotBuildFlags INTERFACE
  $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fPIC>)
