cmake_minimum_required(VERSION 3.25)
# pyproject.toml reads the version from here. Prerequisites enables C and C++.
project(Ingot VERSION 0.1.0 LANGUAGES NONE)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

option(INGOT_BUILD_TESTS "Build the unit tests and configure lit" ON)

include(Prerequisites)
include(Toolchain)
include(IngotLibrary)
include(Onnx)

add_subdirectory(include/ingot)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(python)
include(Install)
if(INGOT_BUILD_TESTS)
  add_subdirectory(test)
endif()
