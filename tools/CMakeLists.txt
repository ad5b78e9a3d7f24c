add_executable(ingot-opt ingot-opt/Main.cpp)
target_link_libraries(ingot-opt PRIVATE Ingot IngotBuildFlags)

add_executable(ingot-program
               ingot/CommandLine.cpp ingot/Flags.cpp ingot/Main.cpp)
set_target_properties(ingot-program PROPERTIES OUTPUT_NAME ingot)
target_compile_definitions(ingot-program PRIVATE
                           INGOT_VERSION="${PROJECT_VERSION}")
target_link_libraries(ingot-program PRIVATE Ingot IngotBuildFlags)
