iptng_module(sideband
  SOURCES abi.cpp context.cpp file.cpp location.cpp perf_decoder.cpp print.cpp record_reader.cpp
          schedule.cpp session.cpp
  USES elf packet perf)
# Images have state, so they are reached only through the public interface.
target_link_libraries(iptng_sideband PUBLIC ipt)
