ingot_sources(
  ConstantValues.cpp
  FoldConstants.cpp
  FoldPads.cpp
  FoldScales.cpp
  Passes.cpp
  Scalable.cpp
  Term.cpp)
