# Names every missing system package in one error, and then chooses the compiler.
# It runs before any language is enabled, since the compiler may be one of them.

set(root /usr/lib/llvm-22)
if(MLIR_DIR)
  get_filename_component(root ${MLIR_DIR}/../../.. ABSOLUTE)
endif()
set(INGOT_LLVM_ROOT ${root} CACHE PATH "The prefix of LLVM, MLIR, LLD and Clang 22")

set(missing)
# need(<Debian package> <file|program> <name> [<arguments of find_file>...])
function(need package kind name)
  cmake_language(CALL find_${kind} ingot_found ${name} ${ARGN} NO_CACHE)
  if(NOT ingot_found)
    set(missing ${missing} ${package} PARENT_SCOPE)
  endif()
endfunction()

set(in_llvm PATHS ${INGOT_LLVM_ROOT} NO_DEFAULT_PATH)
need(clang-22 file bin/clang ${in_llvm})
need(lld-22 file bin/ld.lld ${in_llvm})
need(liblld-22-dev file lib/cmake/lld/LLDConfig.cmake ${in_llvm})
need(llvm-22-dev file lib/cmake/llvm/LLVMConfig.cmake ${in_llvm})
need(libmlir-22-dev file lib/cmake/mlir/MLIRConfig.cmake ${in_llvm})
need(mlir-22-tools file bin/mlir-tblgen ${in_llvm})
need(libprotobuf-dev file google/protobuf/message_lite.h)
need(protobuf-compiler program protoc)
need(libzstd-dev file zstd.h)
need(zlib1g-dev file zlib.h)
if(INGOT_BUILD_TESTS)
  need(libgtest-dev file gtest/gtest.h)
endif()

find_package(Python 3.11 COMPONENTS Interpreter)
if(Python_FOUND)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import sysconfig; print(sysconfig.get_path('include'), end='')"
    OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
  need(python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}-dev
       file Python.h PATHS ${headers} NO_DEFAULT_PATH)
else()
  list(APPEND missing python3-dev)
endif()

if(missing)
  list(JOIN missing " " missing)
  # CMake leaves an indented line unwrapped, so it can be pasted.
  message(FATAL_ERROR
    "Building Ingot needs system packages that are missing. On Debian, run:\n"
    "  sudo apt-get install ${missing}\n"
    "If LLVM 22 is not in ${INGOT_LLVM_ROOT}, set INGOT_LLVM_ROOT.")
endif()

set(languages C CXX)
set(variables CC CXX)
set(programs clang clang++)
foreach(language variable program IN ZIP_LISTS languages variables programs)
  if(NOT CMAKE_${language}_COMPILER AND "$ENV{${variable}}" STREQUAL "")
    find_program(CMAKE_${language}_COMPILER NAMES ${program}-22 ${program}
                 HINTS ${INGOT_LLVM_ROOT}/bin REQUIRED)
  endif()
  enable_language(${language})
  # The precompiled header and #embed need it.
  if(NOT CMAKE_${language}_COMPILER_ID STREQUAL Clang OR
     CMAKE_${language}_COMPILER_VERSION VERSION_LESS 19)
    message(FATAL_ERROR
      "Ingot cannot be built with ${CMAKE_${language}_COMPILER}. Unset "
      "${variable}, or set it to ${program}-22, and use a new build folder.")
  endif()
endforeach()
