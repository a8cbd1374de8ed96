iptng_module(bulk
  SOURCES asid_history.cpp counter.cpp counting_loop.cpp fast_path.cpp fast_walk.cpp graph.cpp
    header.cpp hot_loops.cpp memo.cpp path.cpp report.cpp schedule.cpp shared_image.cpp tally.cpp
    untraced_span.cpp worker.cpp
  USES flow)
