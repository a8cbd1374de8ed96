iptng_module(bulk
  SOURCES carried.cpp counter.cpp graph.cpp hot_loops.cpp interlude.cpp lap.cpp memo.cpp path.cpp report.cpp schedule.cpp
    shared_image.cpp sprinter.cpp tally.cpp tracker.cpp worker.cpp
  USES flow)
