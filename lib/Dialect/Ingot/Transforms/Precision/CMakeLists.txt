ingot_sources(Autocast.cpp Entries.cpp PlaceCasts.cpp Stage.cpp Weights.cpp
              WidenActivations.cpp)
