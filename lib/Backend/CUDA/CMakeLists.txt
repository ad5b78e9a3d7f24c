ingot_sources(
  Kernels.cpp)
