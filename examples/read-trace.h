/* What the decoding examples share. */
#ifndef EXAMPLES_READ_TRACE_H
#define EXAMPLES_READ_TRACE_H

#include <intel-pt.h>
#include <stdio.h>
#include <stdlib.h>

/* Reads a file into a fresh configuration, or exits. The caller frees config->begin. */
static void read_trace(const char* path, struct pt_config* config) {
  FILE* file = fopen(path, "rb");
  size_t size = 0;
  uint8_t* bytes = NULL;
  for (size_t room = 4096; file && !feof(file) && !ferror(file); room *= 2) {
    uint8_t* larger = realloc(bytes, room);
    if (!larger) break;
    bytes = larger;
    size += fread(bytes + size, 1, room - size, file);
  }
  if (!file || !feof(file)) {
    perror(path);
    exit(1);
  }
  fclose(file);
  pt_config_init(config);
  config->begin = bytes;
  config->end = bytes + size;
}

#endif
