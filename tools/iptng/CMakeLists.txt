iptng_tool(iptng
  SOURCES
    progress.cpp raw_trace.cpp
    record.cpp
  LINK iptng_record CLI11::CLI11)
target_compile_definitions(iptng PRIVATE IPTNG_VERSION="${PROJECT_VERSION}")
