ingot_sources(ChooseSchedule.cpp Decision.cpp KernelRegistry.cpp Keys.cpp
              SelectEntries.cpp)
