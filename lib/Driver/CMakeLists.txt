ingot_sources(Registration.cpp Stages.cpp)
