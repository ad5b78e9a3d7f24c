ingot_sources(Algorithms.cpp Kernels.cpp RewriteConvs.cpp)
