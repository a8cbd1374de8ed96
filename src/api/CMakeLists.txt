iptng_module(api
  SOURCES trace_buffer.cpp
  USES buffer)
