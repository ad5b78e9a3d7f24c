# Each target is linked with a plain main as replay-NAME, and in a sanitizer build
# also with libFuzzer as fuzz-NAME.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(IngotFuzzSupport STATIC Support.cpp)
target_link_libraries(IngotFuzzSupport PUBLIC Ingot IngotBuildFlags)
add_library(IngotReplay STATIC Replay.cpp)
target_link_libraries(IngotReplay PRIVATE IngotFuzzSupport)

foreach(source Npy Schedules Importer)
  string(TOLOWER ${source} name)
  add_library(IngotFuzz${source} OBJECT ${source}.cpp)
  target_link_libraries(IngotFuzz${source} PUBLIC IngotFuzzSupport)
  add_executable(replay-${name})
  target_link_libraries(replay-${name} PRIVATE IngotFuzz${source} IngotReplay)
  if(INGOT_SANITIZE)
    add_executable(fuzz-${name})
    target_link_libraries(fuzz-${name} PRIVATE IngotFuzz${source})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
target_compile_definitions(IngotFuzzSchedules PRIVATE
  INGOT_FUZZ_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.onnxtxt")

# Declared in every build, so that lint has its flags.
add_library(IngotModelMutator OBJECT EXCLUDE_FROM_ALL ModelMutator.cpp)
target_link_libraries(IngotModelMutator PUBLIC IngotOnnx)
target_compile_options(IngotModelMutator PRIVATE -Wall -Wextra)
if(INGOT_SANITIZE)
  target_link_libraries(fuzz-importer PRIVATE IngotModelMutator)
endif()
