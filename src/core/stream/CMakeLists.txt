iptng_module(stream
  SOURCES clock.cpp decoder.cpp events.cpp handover.cpp input.cpp operation.cpp packet_reader.cpp packets.cpp
    walker.cpp walks.cpp
  USES packet code)
