# Valgrind runs these, and cannot run a program that has sanitizers.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-O0;-Wall;-Wextra" LINK_OPTIONS "")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(recorded_programs)
foreach(source bare.c coroutines.c covered.c dlopen.c ends.c exceptions.cpp faults.c fork-exec.c
               function-pointers.c generates.c includes.c longjmp.c machine.c names.c
               recursion.c shapes.cpp signals.c stalls.c threads.c workers.c)
  get_filename_component(name ${source} NAME_WE)
  add_executable(recorded-${name} ${source})
  set_target_properties(recorded-${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(recorded-${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(recorded_programs recorded-${name})
endforeach()
target_link_options(recorded-bare PRIVATE -static -nostdlib)
target_link_options(recorded-workers PRIVATE -static -nostdlib)
target_compile_options(recorded-covered PRIVATE -g)
target_compile_options(recorded-includes PRIVATE -g)
