/* Prints the taken branches of a perf.data file, each with its thread and file.
 *
 *     perf-branches perf.data
 */
#include <inttypes.h>
#include <iptng/perf-data.h>
#include <stdio.h>

static void print_state(struct iptng_perf* perf, const struct iptng_perf_sample* sample) {
  const struct iptng_state* state = sample->state;
  const struct iptng_perf_mapping* mapping = iptng_perf_find_mapping(perf, state->from_ip);
  const char* file = mapping ? mapping->binary->name : "no file";

  if (!state->error && !(state->types & iptng_state_branch)) return;
  printf("%s %" PRId32 " at %" PRIu64 " ns: %" PRIx64, sample->comm, sample->tid, sample->time,
         state->from_ip);
  if (state->error) {
    printf(": %s (%s)\n", iptng_stream_strerror(state->error), file);
  } else {
    printf(" => %" PRIx64 " (%s)\n", state->to_ip, file);
  }
}

int main(int argc, char** argv) {
  const char* path = argc > 1 ? argv[1] : "perf.data";
  char message[512];
  struct iptng_perf* perf = iptng_perf_open(path, NULL, message, sizeof message);
  if (!perf) {
    fprintf(stderr, "%s: %s\n", path, message);
    return 1;
  }

  for (const struct iptng_perf_sample* sample; (sample = iptng_perf_next(perf));) {
    if (sample->kind == iptng_perf_state) {
      print_state(perf, sample);
    } else if (sample->message) {
      fprintf(stderr, "%s: %s\n", path, sample->message);
    }
  }

  const int failed = *iptng_perf_message(perf) != '\0';
  if (failed) fprintf(stderr, "%s: %s\n", path, iptng_perf_message(perf));
  iptng_perf_close(perf);
  return failed;
}
