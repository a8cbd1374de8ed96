iptng_module(packet
  SOURCES encoder.cpp packet_decoder.cpp parse.cpp pebs.cpp psb_search.cpp
  USES platform)
