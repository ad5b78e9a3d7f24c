ingot_sources(
  ConvertToNVVM.cpp
  IndexWidth.cpp
  LowerDeviceAsserts.cpp
  LowerLaunches.cpp
  OutlineLaunches.cpp)
