iptng_build_in_batches()

iptng_module(analysis
  SOURCES dsos.cpp errors.cpp source_files.cpp text.cpp
    calls/absences.cpp calls/branches.cpp calls/call_list.cpp calls/call_stack.cpp calls/follower.cpp
    calls/functions.cpp calls/inlining.cpp calls/no_match.cpp calls/path_tree.cpp calls/roles.cpp
    calls/selection.cpp calls/step_timer.cpp calls/task_switcher.cpp calls/tasks.cpp
    calls/threads.cpp calls/words.cpp calls/writer.cpp
    counts/annotation.cpp counts/code.cpp counts/costs.cpp counts/counting.cpp counts/counts.cpp
    counts/cycle_shares.cpp counts/execution.cpp counts/fingerprint.cpp counts/inlined_costs.cpp
    counts/lcov.cpp counts/line_count.cpp counts/profile.cpp counts/shard.cpp counts/shard_check.cpp
    counts/tracefile.cpp
    diff/parting.cpp diff/path.cpp
    latency/causes.cpp latency/picked_calls.cpp latency/ranking.cpp latency/selected_calls.cpp
    latency/specimens.cpp
    listing/flags.cpp listing/thread_stack.cpp
    profiles/bolt.cpp profiles/callgrind.cpp profiles/chosen_binary.cpp profiles/gcc.cpp
    profiles/inclusive.cpp profiles/llvm.cpp profiles/pprof.cpp profiles/sample_profile.cpp
    profiles/stack_costs.cpp
  USES disassembly replay symbols)
target_include_directories(iptng_analysis SYSTEM PUBLIC ${IPTNG_PROTOZERO_INCLUDE_DIR})
target_link_libraries(iptng_analysis
  PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json LibLZMA::LibLZMA)

# The calls of a thread pass through the first group for every branch, so it is compiled together.
file(GLOB stacks calls/*.cpp latency/*.cpp)
file(GLOB counts *.cpp counts/*.cpp)
file(GLOB others diff/*.cpp listing/*.cpp profiles/*.cpp)
set_target_properties(iptng_analysis PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(group stacks counts others)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
