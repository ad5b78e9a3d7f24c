# ingot_add_plugin(<name> <source>... [DIALECT <file.td>])
#
# Builds <name>.so for `--load-plugin`. From a DIALECT file X.td it generates
# XDialect.h.inc, XDialect.cpp.inc, XOps.h.inc and XOps.cpp.inc.
function(ingot_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" DIALECT "")
  get_target_property(tablegen Ingot::Ingot INGOT_TABLEGEN)
  get_target_property(headers Ingot::Ingot INGOT_LLVM_HEADERS)
  if(NOT EXISTS ${headers}/mlir OR NOT EXISTS ${headers}/llvm OR NOT EXISTS ${tablegen})
    message(FATAL_ERROR
      "A plugin needs ${tablegen} and the headers in ${headers}. On Debian, run:\n"
      "  sudo apt-get install llvm-22-dev libmlir-22-dev mlir-22-tools")
  endif()

  add_library(${name} MODULE ${arg_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_link_libraries(${name} PRIVATE Ingot::Ingot)
  # A missing symbol is then found now, and not when the plugin is loaded.
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
  if(NOT arg_DIALECT)
    return()
  endif()

  cmake_path(ABSOLUTE_PATH arg_DIALECT)
  cmake_path(GET arg_DIALECT STEM stem)
  set(folders $<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>)
  set(suffixes Dialect.h Dialect.cpp Ops.h Ops.cpp)
  set(generators dialect-decls dialect-defs op-decls op-defs)
  foreach(suffix generator IN ZIP_LISTS suffixes generators)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}${suffix}.inc)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${tablegen} -gen-${generator}
              "-I$<JOIN:${folders},;-I>" ${arg_DIALECT} -o ${output} -d ${output}.d
      DEPENDS ${arg_DIALECT}
      DEPFILE ${output}.d
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${name} PRIVATE ${output})
  endforeach()
  target_include_directories(${name} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
