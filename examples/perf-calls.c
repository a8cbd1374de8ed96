/* Counts the calls that lead into each file of a perf.data recording, on several threads, and in a
 * range of time if one is given.
 *
 *     perf-calls perf.data [THREADS [FIRST_NANOSECOND LAST_NANOSECOND]]
 */
#include <inttypes.h>
#include <iptng/perf-data.h>
#include <stdio.h>
#include <stdlib.h>

/* `calls` has a number for each binary. Returns 0, or a negative number after a failure. */
static int count_calls(struct iptng_perf_cursor* cursor, uint64_t* calls) {
  const struct iptng_perf_sample* const* samples = NULL;
  int count = 0;
  while ((count = iptng_perf_cursor_read(cursor, &samples)) > 0) {
    for (int i = 0; i < count; ++i) {
      const struct iptng_perf_mapping* target =
          iptng_perf_cursor_find_mapping(cursor, samples[i], samples[i]->state->to_ip);
      if (target) ++calls[target->binary->index];
    }
  }
  return count;
}

static int report(struct iptng_perf* perf, const struct iptng_perf_cursor_params* params) {
  const uint32_t binaries = iptng_perf_get_info(perf)->binary_count;
  struct iptng_perf_cursor* cursor = iptng_perf_cursor_alloc(perf, params);
  uint64_t* calls = calloc(binaries + 1, sizeof *calls);
  int status = 1;

  if (!cursor || !calls) {
    fprintf(stderr, "The threads or the range are invalid, or memory is short.\n");
  } else if (count_calls(cursor, calls) < 0) {
    fprintf(stderr, "%s\n", iptng_perf_cursor_message(cursor));
  } else {
    status = 0;
    for (uint32_t i = 0; i < binaries; ++i) {
      if (calls[i]) printf("%12" PRIu64 " %s\n", calls[i], iptng_perf_get_binary(perf, i)->name);
    }
  }
  free(calls);
  iptng_perf_cursor_free(cursor);
  return status;
}

int main(int argc, char** argv) {
  const char* path = argc > 1 ? argv[1] : "perf.data";
  struct iptng_perf_cursor_params params = {.size = sizeof params, .kinds = iptng_perf_calls};
  if (argc > 2) params.threads = (uint32_t)strtoul(argv[2], NULL, 10);
  if (argc > 4) {
    params.first_time = strtoull(argv[3], NULL, 10);
    params.last_time = strtoull(argv[4], NULL, 10);
  }

  char message[512];
  struct iptng_perf* perf = iptng_perf_open(path, NULL, message, sizeof message);
  if (!perf) {
    fprintf(stderr, "%s: %s\n", path, message);
    return 1;
  }
  const int status = report(perf, &params);
  iptng_perf_close(perf);
  return status;
}
