ingot_sources(Report.cpp)
