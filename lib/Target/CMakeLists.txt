ingot_sources(Levels.cpp Target.cpp)
