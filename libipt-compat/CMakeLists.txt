add_library(iptng_compat OBJECT
  base.cpp block.cpp config.cpp event.cpp image.cpp insn.cpp packet.cpp query.cpp)
target_link_libraries(iptng_compat PRIVATE iptng_api)
target_compile_options(iptng_compat PRIVATE ${iptng_tuning})

iptng_library(ipt FROM iptng_compat FUNCTIONS ${IPTNG_FUNCTIONS} COMPONENT library)

if(IPTNG_BUILD_SIDEBAND)
  add_subdirectory(sideband)
endif()
