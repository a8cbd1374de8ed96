iptng_build_in_batches()

iptng_module(recording
  SOURCES binaries.cpp code.cpp code_folders.cpp code_search.cpp container.cpp contents.cpp
          copies.cpp kernel_files.cpp machine.cpp mappings.cpp overlap.cpp packed_code.cpp
          psb_index.cpp queues.cpp record_stream.cpp recording.cpp running_kernel.cpp sideband.cpp
          sorter.cpp spool.cpp timeline.cpp
  USES elf perf platform stream)
target_link_libraries(iptng_recording PRIVATE LibLZMA::LibLZMA)
