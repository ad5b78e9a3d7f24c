add_executable(ingot-opt ingot-opt/Main.cpp)
target_link_libraries(ingot-opt PRIVATE Ingot IngotBuildFlags)
