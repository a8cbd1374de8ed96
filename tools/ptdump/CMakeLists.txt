iptng_tool(ptdump
  SOURCES packet_text.cpp settings.cpp tracker.cpp
  LINK iptng_tools_sideband iptng_event)
