ingot_sources(FormIntegerProducts.cpp InlineDequantize.cpp MergeIntegerMatmuls.cpp
              MoveConversions.cpp PackWeights.cpp Rewriting.cpp)
