iptng_build_in_batches()

iptng_module(replay
  SOURCES code_graph.cpp fast_path.cpp plan.cpp replay.cpp request.cpp scheduler.cpp
          segment_decoder.cpp thread_tracker.cpp trace_feed.cpp walk.cpp
  USES recording stream)
target_link_libraries(iptng_replay PUBLIC ipt)  # For the words of errors.
set_source_files_properties(fast_path.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
