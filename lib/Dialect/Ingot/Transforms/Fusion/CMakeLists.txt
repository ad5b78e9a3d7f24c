ingot_sources(Absorption.cpp Attention.cpp ConvOpModels.cpp CoreOpModels.cpp
              FormKernels.cpp Grouping.cpp Interfaces.cpp Models.cpp
              NarrowMaps.cpp ShapeOpModels.cpp SinkReshapes.cpp
              SinkTransposes.cpp SplitByShape.cpp Stage.cpp)
