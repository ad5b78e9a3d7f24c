ingot_sources(Pipelines.cpp RecordStage.cpp Registration.cpp Stages.cpp)
