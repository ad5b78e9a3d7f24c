ingot_sources(Registration.cpp)
