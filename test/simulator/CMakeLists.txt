# A stand-in for NVIDIA's driver, which runs PTX on the CPU.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(ingot-simulator SHARED ${sources})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/driver/Exports.map)
set_target_properties(ingot-simulator PROPERTIES
                      OUTPUT_NAME cuda SUFFIX .so.1 LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# PTX says where a product and a sum are rounded once, so the host must not choose.
target_compile_options(ingot-simulator PRIVATE -O2 -ffp-contract=off -Wall -Wextra
                       -Wno-unused-parameter -Wno-missing-field-initializers)
target_link_options(ingot-simulator PRIVATE LINKER:--version-script=${exports})
