ingot_sources(BenchCommand.cpp)
