iptng_module(flow
  SOURCES block_decoder.cpp events.cpp insn_decoder.cpp placement.cpp runs.cpp sync.cpp walk.cpp
  USES event code)
