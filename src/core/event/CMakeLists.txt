iptng_module(event
  SOURCES event_decoder.cpp event_stream.cpp header.cpp lookahead.cpp query_decoder.cpp sync.cpp time.cpp
  USES packet)
