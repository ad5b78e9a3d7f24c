ingot_sources(KernelKey.cpp ScheduleFile.cpp)
