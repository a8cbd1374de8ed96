# This goes into libipt-sb, so it may need libelf, but not libdw or fmt.
iptng_module(elf SOURCES elf.cpp elf_file.cpp unpack.cpp USES perf)
target_include_directories(iptng_elf SYSTEM PUBLIC ${IPTNG_LIBELF_INCLUDE_DIR})
target_link_libraries(iptng_elf PUBLIC ${IPTNG_LIBELF})
target_include_directories(iptng_elf SYSTEM PRIVATE ${IPTNG_ZSTD_INCLUDE_DIR})
target_link_libraries(iptng_elf PRIVATE ${IPTNG_ZSTD} LibLZMA::LibLZMA ZLIB::ZLIB)
