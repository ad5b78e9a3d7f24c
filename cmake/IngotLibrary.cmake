# libIngot is one shared library, so that both tools and any plugin agree on
# TypeIDs. Each folder under lib/ adds its own sources to it.

add_library(Ingot SHARED)
add_library(Ingot::Ingot ALIAS Ingot)
target_include_directories(Ingot PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:include>)
target_include_directories(Ingot SYSTEM PUBLIC
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> ${LLVM_INCLUDE_DIR})
# Only the shared MLIR and LLVM: static archives beside them break TypeIDs.
# Once installed they are paths, so that Ingot's package need not find theirs.
foreach(library MLIR LLVM)
  target_link_libraries(Ingot PUBLIC $<BUILD_INTERFACE:${library}>
                        $<INSTALL_INTERFACE:${LLVM_LIBRARY_DIR}/lib${library}.so>)
endforeach()
target_link_libraries(Ingot PRIVATE IngotBuildFlags)
set_target_properties(Ingot PROPERTIES
  INGOT_TABLEGEN ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen
  INGOT_LLVM_HEADERS ${LLVM_INCLUDE_DIR}
  EXPORT_PROPERTIES "INGOT_TABLEGEN;INGOT_LLVM_HEADERS")

function(ingot_sources)
  target_sources(Ingot PRIVATE ${ARGN})
endfunction()

# ingot_tablegen(<input.td> <output> <mlir-tblgen flags>...)
function(ingot_tablegen input output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} --write-if-changed
            -I ${PROJECT_SOURCE_DIR}/include -I ${LLVM_INCLUDE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${input} -o ${path} -d ${path}.d
    DEPENDS ${input}
    DEPFILE ${path}.d)
  file(RELATIVE_PATH name ${PROJECT_BINARY_DIR} ${path})
  string(MAKE_C_IDENTIFIER ${name} name)
  add_custom_target(${name} DEPENDS ${path})
  add_dependencies(Ingot ${name})
endfunction()

# Generates <folder>/Passes.h.inc, which defines register<group>Passes().
function(ingot_passes folder group)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  ingot_tablegen(${folder}/Passes.td ${folder}/Passes.h.inc
                 -gen-pass-decls -name ${group})
endfunction()
