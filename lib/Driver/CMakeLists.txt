ingot_sources(
  # The stages.
  Pipelines.cpp Plugin.cpp RecordStage.cpp Registration.cpp Stages.cpp
  # One model's way through them.
  Compilation.cpp Diagnostics.cpp ElementTypes.cpp Frontend.cpp Options.cpp
  Retarget.cpp TextLimits.cpp StageCheck.cpp
  # When it breaks.
  Faults.cpp Guard.cpp Reproducer.cpp
  # What the artifact and the report say.
  KernelDemands.cpp KernelWork.cpp Manifest.cpp RecordManifest.cpp
  # Machine code, and folding constants with it.
  CodeGen.cpp DeviceCode.cpp Evaluator.cpp Jit.cpp Machine.cpp Optimize.cpp
  Partition.cpp SplitFunction.cpp
  # Searching for schedules.
  Tune/Build.cpp Tune/Measure.cpp Tune/Progress.cpp Tune/Trial.cpp
  Tune/TuneCommand.cpp
  # What a person sees of it.
  StatusLine.cpp Summary.cpp Terminal.cpp
  # The commands.
  CompileCommand.cpp InspectCommand.cpp Outputs.cpp
  RunCommand.cpp Runnable.cpp Table.cpp)

add_subdirectory(Bench)
add_subdirectory(Report)
add_subdirectory(Verify)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(Ingot PRIVATE LINKER:--version-script=${exports})
set_property(TARGET Ingot APPEND PROPERTY LINK_DEPENDS ${exports})
