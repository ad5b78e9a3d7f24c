ingot_sources(Dataflow.cpp Decisions.cpp Json.cpp Layouts.cpp Page.cpp
              Report.cpp Source.cpp)
