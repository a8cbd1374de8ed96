add_subdirectory(calls)

add_library(iptng_subcommands STATIC
  binaries.cpp error_summary.cpp info.cpp json.cpp output_file.cpp perf_input.cpp perf_samples.cpp
  progress.cpp raw_samples.cpp raw_trace.cpp samples.cpp
  calls/export.cpp calls/functions.cpp calls/selection.cpp calls/threads.cpp calls/tree.cpp
  calls/writer.cpp
  counts/code.cpp counts/commands.cpp counts/counting.cpp counts/counts.cpp counts/execution.cpp
  counts/fingerprint.cpp counts/lcov.cpp counts/line_count.cpp counts/perf_recording.cpp
  counts/profile.cpp counts/raw_recording.cpp counts/roll_call.cpp counts/shard.cpp
  counts/window_buffer.cpp
  script/details.cpp script/events.cpp script/fields.cpp script/flags.cpp script/itrace.cpp
  script/json_printer.cpp script/line.cpp script/script.cpp script/text_printer.cpp)
target_link_libraries(iptng_subcommands
  PUBLIC ipt-sb iptng_symbols iptng_tools_common iptng_x86
  PRIVATE iptng_call_stacks nlohmann_json::nlohmann_json LibLZMA::LibLZMA Threads::Threads)

iptng_tool(iptng SOURCES record.cpp LINK iptng_record iptng_subcommands CLI11::CLI11)
target_compile_definitions(iptng PRIVATE IPTNG_VERSION="${PROJECT_VERSION}")
