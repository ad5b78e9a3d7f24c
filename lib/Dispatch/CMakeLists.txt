ingot_sources(ChooseSchedule.cpp Decision.cpp KernelRegistry.cpp Keys.cpp
              ReadSchedules.cpp Scheduler.cpp SelectEntries.cpp)
