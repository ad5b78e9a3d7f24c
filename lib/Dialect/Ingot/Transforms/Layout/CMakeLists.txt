ingot_sources(AssignLayouts.cpp ChannelsLastIo.cpp ChooseLayouts.cpp
              ConvOpModels.cpp CoreOpModels.cpp Explain.cpp Flatten.cpp
              Graph.cpp Interfaces.cpp MinCut.cpp Orders.cpp
              ShapeOpModels.cpp Stage.cpp)
