iptng_build_in_batches()

iptng_module(perf SOURCES parse.cpp)

set(data binaries code container contents elf events features file filter images inflater lane
         machine mappings merger overlap queues reader record_stream recording settings sideband
         sorter spaces)
list(TRANSFORM data REPLACE "(.+)" "data/\\1.cpp")
iptng_module(perf_data SOURCES ${data} USES perf packet)
target_include_directories(iptng_perf_data SYSTEM
  PRIVATE ${IPTNG_LIBELF_INCLUDE_DIR} ${IPTNG_ZSTD_INCLUDE_DIR})
# Images and streams have state, so they are reached only through the public interface.
target_link_libraries(iptng_perf_data PUBLIC ipt PRIVATE ${IPTNG_LIBELF} ${IPTNG_ZSTD})
