ingot_sources(
  Difference.cpp Explain.cpp Graph.cpp MadeUpInputs.cpp Prober.cpp Saved.cpp
  Search.cpp VerifyCommand.cpp)
