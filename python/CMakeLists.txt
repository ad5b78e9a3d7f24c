# Makes build/python/ingot a package: the sources, the native module, and links
# to the programs.

execute_process(
  COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
if(SKBUILD)
  # pip puts it in a new folder for every build, which would defeat ccache.
  cmake_path(GET nanobind_ROOT PARENT_PATH installed)
  file(COPY ${installed} DESTINATION ${PROJECT_BINARY_DIR})
  set(nanobind_DIR ${PROJECT_BINARY_DIR}/nanobind/cmake)
endif()
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/ingot)
file(GLOB native CONFIGURE_DEPENDS *.cpp)
# It links no LLVM, so it stays small and cannot clash with another copy.
nanobind_add_module(_native NB_SUPPRESS_WARNINGS
                    ${native} ${PROJECT_SOURCE_DIR}/lib/Link/Library.cpp
                    ${PROJECT_SOURCE_DIR}/lib/Runtime/Program/Pending.c)
target_include_directories(_native PRIVATE
                           ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(_native PRIVATE INGOT_VERSION="${PROJECT_VERSION}")
target_compile_options(_native PRIVATE -Wall -Wextra)
target_link_libraries(_native PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     ingot/*.py ingot/*.pyi ingot/py.typed)
set(copies)
foreach(source ${sources})
  add_custom_command(
    OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${source}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${package}
    DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  list(APPEND copies ${CMAKE_CURRENT_BINARY_DIR}/${source})
endforeach()
add_custom_target(ingot-python ALL DEPENDS _native ${copies})

file(MAKE_DIRECTORY ${package}/bin)
foreach(program ingot ingot-opt)
  file(CREATE_LINK ../../../bin/${program} ${package}/bin/${program} SYMBOLIC)
endforeach()

# PyTorch finds its backends in the metadata of packages, which pip writes from
# pyproject.toml. Under the package's own name, pip would try to uninstall this.
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/ingot_build_tree.dist-info)
file(WRITE ${metadata}/METADATA
     "Metadata-Version: 2.1\nName: ingot-build-tree\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt
     "[torch_dynamo_backends]\ningot = ingot.torch_backend:compile_graph\n")
