ingot_sources(
  Blame.cpp Constant.cpp Dim.cpp DimSign.cpp DimText.cpp Limits.cpp Location.cpp
  Notes.cpp Pages.cpp PendingFile.cpp Printable.cpp Reshape.cpp)
