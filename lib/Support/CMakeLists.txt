ingot_sources(Constant.cpp Dim.cpp DimSign.cpp DimText.cpp Location.cpp
  PendingFile.cpp Reshape.cpp)
