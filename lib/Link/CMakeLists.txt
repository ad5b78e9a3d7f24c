ingot_sources(
  Archive.cpp
  Array.cpp
  Artifact.cpp
  Descriptor.cpp
  Header.cpp
  Library.cpp
  Linker.cpp
  Loader.cpp
  Weights.cpp)
set_property(SOURCE Descriptor.cpp Header.cpp TARGET_DIRECTORY Ingot APPEND
             PROPERTY COMPILE_DEFINITIONS INGOT_VERSION="${PROJECT_VERSION}")
target_link_libraries(Ingot PRIVATE lldELF lldCommon ${CMAKE_DL_LIBS})
target_link_options(Ingot PRIVATE LINKER:--exclude-libs,liblldELF.a:liblldCommon.a)
