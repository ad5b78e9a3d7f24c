ingot_sources(Target.cpp)
