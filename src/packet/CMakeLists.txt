iptng_module(packet
  SOURCES encoder.cpp packet_decoder.cpp parse.cpp psb_search.cpp)
