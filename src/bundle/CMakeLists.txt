iptng_build_in_batches()

iptng_module(bundle
  SOURCES lldb.cpp new_files.cpp pack.cpp raw_files.cpp temporary_folder.cpp unpack.cpp
  USES perf_writer recording symbols)
target_link_libraries(iptng_bundle
  PRIVATE ipt fmt::fmt LibArchive::LibArchive nlohmann_json::nlohmann_json)
