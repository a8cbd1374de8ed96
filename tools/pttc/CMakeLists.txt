iptng_tool(pttc SOURCES
  arguments.cpp assembler.cpp compiler.cpp directive.cpp expectation.cpp files.cpp labels.cpp
  layout.cpp packets.cpp records.cpp sideband.cpp source.cpp
  LINK iptng_packet)
