iptng_module(bulk
  SOURCES carried.cpp counter.cpp graph.cpp interlude.cpp memo.cpp path.cpp report.cpp schedule.cpp
    shared_image.cpp sprinter.cpp tally.cpp tracker.cpp worker.cpp
  USES flow)
