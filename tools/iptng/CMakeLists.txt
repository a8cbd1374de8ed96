add_library(iptng_subcommands STATIC
  bundles.cpp diff.cpp error_summary.cpp info.cpp input.cpp option_values.cpp output_file.cpp
  progress.cpp session.cpp time_option.cpp unpacked_input.cpp
  calls/export.cpp calls/latency.cpp calls/latency_report.cpp calls/perfetto.cpp
  calls/stack_session.cpp calls/tree.cpp counts/annotate.cpp counts/commands.cpp
  counts/stack_profile.cpp
  script/code_text.cpp script/details.cpp script/events.cpp script/fields.cpp script/filter.cpp
  script/header.cpp script/itrace.cpp script/json_printer.cpp script/line.cpp script/listing.cpp
  script/records.cpp script/script.cpp script/sequence.cpp script/text_printer.cpp)
target_link_libraries(iptng_subcommands
  PUBLIC ipt-sb iptng_analysis iptng_bundle iptng_tools_common PRIVATE ZLIB::ZLIB)

# The parts of one command call each other for every line, so they are compiled together.
file(GLOB common *.cpp)
file(GLOB reports calls/*.cpp counts/*.cpp)
file(GLOB script script/*.cpp)
set_target_properties(iptng_subcommands PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(group common reports script)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()

iptng_tool(iptng
  SOURCES common_options.cpp record.cpp calls/options.cpp counts/options.cpp script/options.cpp
  LINK iptng_recorder iptng_subcommands CLI11::CLI11)
target_compile_definitions(iptng PRIVATE IPTNG_VERSION="${PROJECT_VERSION}")
