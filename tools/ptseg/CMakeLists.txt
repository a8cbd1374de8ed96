iptng_tool(ptseg)
