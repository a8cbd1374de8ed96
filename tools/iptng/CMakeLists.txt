add_subdirectory(calls)

iptng_tool(iptng
  SOURCES
    binaries.cpp error_summary.cpp json.cpp perf_input.cpp perf_samples.cpp progress.cpp
    raw_samples.cpp raw_trace.cpp samples.cpp
    calls/export.cpp calls/functions.cpp calls/selection.cpp calls/threads.cpp calls/tree.cpp
    calls/writer.cpp
    info.cpp
    record.cpp
    script/details.cpp script/events.cpp script/fields.cpp script/flags.cpp script/itrace.cpp
    script/json_printer.cpp script/line.cpp script/script.cpp script/text_printer.cpp
  LINK ipt-sb iptng_record iptng_symbols iptng_x86 CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(iptng PRIVATE IPTNG_VERSION="${PROJECT_VERSION}")
target_link_libraries(iptng PRIVATE iptng_call_stacks)
