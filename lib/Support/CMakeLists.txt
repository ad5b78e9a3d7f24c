ingot_sources(Constant.cpp Location.cpp PendingFile.cpp)
