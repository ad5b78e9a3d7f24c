ingot_sources(Absorption.cpp ConvOpModels.cpp CoreOpModels.cpp FormKernels.cpp
              Grouping.cpp Interfaces.cpp Models.cpp ShapeOpModels.cpp
              SinkReshapes.cpp SinkTransposes.cpp SplitByShape.cpp Stage.cpp)
