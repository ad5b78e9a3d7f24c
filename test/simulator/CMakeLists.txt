# A stand-in for NVIDIA's driver, which runs PTX on the CPU.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(ingot-simulator SHARED ${sources})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/driver/Exports.map)
set_target_properties(ingot-simulator PROPERTIES
                      OUTPUT_NAME cuda SUFFIX .so.1 LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# PTX says where a product and a sum are rounded once, so the host must not choose.
target_compile_options(ingot-simulator PRIVATE -O2 -ffp-contract=off -fno-math-errno
                       -fno-strict-aliasing -Wall -Wextra
                       -Wno-unused-parameter -Wno-missing-field-initializers)
target_link_options(ingot-simulator PRIVATE LINKER:--no-undefined,--version-script=${exports})
target_include_directories(ingot-simulator PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

# The simulator runs where it is built, so it uses that machine's widest vectors.
include(CheckCXXSourceRuns)
foreach(level 4 3)
  check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"x86-64-v${level}\"); }"
                        INGOT_HOST_IS_X86_64_V${level})
  if(INGOT_HOST_IS_X86_64_V${level})
    target_compile_options(ingot-simulator PRIVATE -march=x86-64-v${level}
                           -mprefer-vector-width=512)
    break()
  endif()
endforeach()
