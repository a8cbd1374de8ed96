/* Lists or counts the instructions that a raw trace executed.
 *
 *     decode [--count] TRACE FILE:OFFSET:SIZE:ADDRESS...
 *
 * Each section is SIZE bytes from OFFSET of a FILE, loaded at ADDRESS.
 */
#include <errno.h>
#include <inttypes.h>

#include "read-trace.h"

/* Cuts ":NUMBER" off the end of `text`. */
static int cut_number(char* text, uint64_t* number) {
  char* colon = strrchr(text, ':');
  if (!colon) return 0;
  char* end = NULL;
  errno = 0;
  *number = strtoull(colon + 1, &end, 0);
  if (errno != 0 || end == colon + 1 || *end != '\0') return 0;
  *colon = '\0';
  return 1;
}

static void add_section(struct pt_image* image, char* text) {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t address = 0;
  const char* problem = "expected FILE:OFFSET:SIZE:ADDRESS";
  if (cut_number(text, &address) && cut_number(text, &size) && cut_number(text, &offset)) {
    const int status = pt_image_add_file(image, text, offset, size, NULL, address);
    if (status >= 0) return;
    problem = pt_errstr(pt_errcode(status));
  }
  fprintf(stderr, "%s: %s\n", text, problem);
  exit(1);
}

static void print_instruction(const struct pt_insn* insn) {
  printf("%12" PRIx64 " ", insn->ip);
  for (int i = 0; i < insn->size; ++i) printf(" %02x", insn->raw[i]);
  printf("\n");
}

/* Goes on from a sync call that gave `status`, up to the end or an error. Returns which. */
static int decode(struct pt_insn_decoder* decoder, int status, int quiet, uint64_t* count) {
  while (status >= 0) {
    if (status & pts_event_pending) {
      struct pt_event event;
      status = pt_insn_event(decoder, &event, sizeof event);
    } else if (status & pts_eos) {
      return -pte_eos;
    } else {
      /* An error can come with a last instruction that was executed. */
      struct pt_insn insn;
      insn.iclass = ptic_error;
      status = pt_insn_next(decoder, &insn, sizeof insn);
      if (insn.iclass == ptic_error) continue;
      ++*count;
      if (!quiet) print_instruction(&insn);
    }
  }
  return status;
}

int main(int argc, char** argv) {
  const int quiet = argc > 1 && strcmp(argv[1], "--count") == 0;
  if (argc < quiet + 3) {
    fprintf(stderr, "usage: %s [--count] TRACE FILE:OFFSET:SIZE:ADDRESS...\n", argv[0]);
    return 2;
  }
  struct pt_config config;
  read_trace(argv[quiet + 1], &config);
  struct pt_insn_decoder* decoder = pt_insn_alloc_decoder(&config);
  for (int i = quiet + 2; i < argc; ++i) add_section(pt_insn_get_image(decoder), argv[i]);

  /* After an error, go on from the next PSB. */
  uint64_t count = 0;
  for (int status; (status = pt_insn_sync_forward(decoder)) != -pte_eos;) {
    status = decode(decoder, status, quiet, &count);
    if (status == -pte_eos) break;
    uint64_t offset = 0;
    pt_insn_get_offset(decoder, &offset);
    fprintf(stderr, "offset %#" PRIx64 ": %s\n", offset, pt_errstr(pt_errcode(status)));
  }
  printf("%" PRIu64 " instructions\n", count);
  pt_insn_free_decoder(decoder);
  free(config.begin);
  return 0;
}
