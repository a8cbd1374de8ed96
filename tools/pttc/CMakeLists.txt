add_library(iptng_pttc STATIC
  arguments.cpp assembler.cpp compiler.cpp directive.cpp expectation.cpp files.cpp labels.cpp
  layout.cpp packets.cpp records.cpp sideband.cpp source.cpp)
target_link_libraries(iptng_pttc PUBLIC iptng_packet iptng_tools_common)

iptng_tool(pttc LINK iptng_pttc)
