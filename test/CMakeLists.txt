configure_file(lit/lit.site.cfg.py.in lit/lit.site.cfg.py @ONLY)

find_package(GTest REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
if(sources)
  add_executable(ingot-unit-tests ${sources})
  # Unit tests also reach the headers that are private to a folder.
  target_include_directories(ingot-unit-tests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(ingot-unit-tests PRIVATE
                        Ingot IngotBuildFlags GTest::gtest_main)
  add_dependencies(ingot-unit-tests ingot-simulator)
  set_property(SOURCE unit/CudaRuntimeTest.cpp PROPERTY COMPILE_DEFINITIONS
               INGOT_SIMULATOR="$<TARGET_FILE:ingot-simulator>")
endif()

# The tests build this against an installed Ingot. Here it gets flags for lint.
include(IngotPlugin)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/plugin plugin EXCLUDE_FROM_ALL)
target_link_libraries(acme PRIVATE IngotBuildFlags)

# Wrong kernels, for `ingot verify` to find.
ingot_add_plugin(faulty e2e/programs/FaultyPlugin.cpp)
target_link_libraries(faulty PRIVATE IngotBuildFlags)

add_subdirectory(fuzz)

# Crashes, for `ingot` to report.
ingot_add_plugin(broken e2e/programs/BrokenPlugin.cpp)
target_link_libraries(broken PRIVATE IngotBuildFlags)

add_subdirectory(simulator)
