# ingot_add_model(<target> MODEL <file> [NAME <name>] [STATIC|SHARED|OBJECT]
#                 [TARGET <machine>...] [OPTIONS <flag>...] [DEPENDS <file>...])
#
# Compiles a model when the project is built. What links <target> can include
# <name>.h. docs/install.md describes the arguments.
function(ingot_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;SHARED;OBJECT" "MODEL;NAME"
                        "TARGET;OPTIONS;DEPENDS")
  set(error FATAL_ERROR "ingot_add_model(${target}): ")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(JOIN arg_UNPARSED_ARGUMENTS " " unknown)
    message(${error} "unknown arguments: ${unknown}")
  elseif(NOT DEFINED arg_MODEL)
    message(${error} "MODEL <file> is required")
  elseif((arg_STATIC AND (arg_SHARED OR arg_OBJECT)) OR (arg_SHARED AND arg_OBJECT))
    message(${error} "give only one of STATIC, SHARED and OBJECT")
  endif()
  _ingot_check_compiler()

  if(NOT DEFINED arg_NAME)
    string(MAKE_C_IDENTIFIER ${target} arg_NAME)
  endif()
  if(NOT DEFINED arg_TARGET)
    _ingot_default_target(arg_TARGET)
  endif()
  list(JOIN arg_TARGET "," machines)
  cmake_path(ABSOLUTE_PATH arg_MODEL NORMALIZE)
  # Where exporters put the weights of a large model.
  foreach(weights "${arg_MODEL}.data" "${arg_MODEL}_data")
    if(EXISTS "${weights}")
      list(APPEND arg_DEPENDS "${weights}")
    endif()
  endforeach()

  if(arg_SHARED)
    set(kind SHARED)
    set(extension so)
  elseif(arg_OBJECT)
    set(kind OBJECT)
    set(extension o)
  else()
    set(kind STATIC)
    set(extension a)
  endif()
  string(TOLOWER ${kind} emit)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.ingot")
  # The linker finds a shared library by -l only if its name starts with lib.
  set(stem "${folder}/lib${arg_NAME}")
  set(library "${stem}.${extension}")
  set(header "${folder}/include/${arg_NAME}.h")
  file(MAKE_DIRECTORY "${folder}/include")
  add_custom_command(
    OUTPUT "${library}" "${header}"
    COMMAND Ingot::Compiler compile "${arg_MODEL}" -o "${library}" --emit ${emit}
            --name ${arg_NAME} --target ${machines} ${arg_OPTIONS}
    COMMAND "${CMAKE_COMMAND}" -E rename "${stem}.h" "${header}"
    DEPENDS "${arg_MODEL}" ${arg_DEPENDS} $<TARGET_FILE:Ingot::Ingot>
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling the model ${arg_NAME} for ${machines}"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${target}-compile ALL DEPENDS "${library}" "${header}")

  add_library(${target} ${kind} IMPORTED GLOBAL)
  add_dependencies(${target} ${target}-compile)
  target_include_directories(${target} INTERFACE "${folder}/include")
  set_target_properties(${target} PROPERTIES INGOT_HEADER "${header}")
  if(arg_OBJECT)
    set_target_properties(${target} PROPERTIES IMPORTED_OBJECTS "${library}")
  else()
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${library}")
  endif()
  if(arg_SHARED)
    set_target_properties(${target} PROPERTIES IMPORTED_NO_SONAME TRUE)
  else()
    target_link_libraries(${target} INTERFACE -lm -lpthread -ldl)
  endif()
endfunction()

function(_ingot_default_target result)
  if(INGOT_TARGET)
    set(${result} ${INGOT_TARGET} PARENT_SCOPE)
  elseif(NOT CMAKE_CROSSCOMPILING)
    set(${result} host PARENT_SCOPE)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
    set(${result} aarch64 PARENT_SCOPE)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    set(${result} x86-64-v2 x86-64-v3 x86-64-v4 PARENT_SCOPE)
  else()
    message(FATAL_ERROR "ingot_add_model: Ingot compiles for x86_64 and aarch64, "
                        "but CMAKE_SYSTEM_PROCESSOR is '${CMAKE_SYSTEM_PROCESSOR}'")
  endif()
endfunction()

# A prefix may have been copied to a machine that lacks LLVM.
function(_ingot_check_compiler)
  get_target_property(compiler Ingot::Compiler LOCATION)
  execute_process(COMMAND "${compiler}" --version
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE reason)
  if(NOT status EQUAL 0)
    get_target_property(packages Ingot::Compiler INGOT_PACKAGES)
    message(FATAL_ERROR "Ingot's compiler does not start. ${reason}"
                        "On Debian, run:\n  sudo apt-get install ${packages}")
  endif()
endfunction()
