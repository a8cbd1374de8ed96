/* A fuzzer's loop: which of its runs have found something new?
 *
 *     fuzz-loop CODE ADDRESS TRACE...
 *
 * CODE stands for the target's memory from ADDRESS on, and each TRACE for one run. One counter
 * serves them all, so code is fetched and decoded only when a run first reaches it.
 */
#include <inttypes.h>
#include <iptng/bulk.h>
#include <iptng/image.h>

#include "read-trace.h"

enum { page_size = 4096, map_size = 1 << 16 };

struct target {
  FILE* memory;
  uint64_t address;
};

/* A real fuzzer would read the page from its virtual machine. */
static int fetch_page(struct pt_image* image, const struct pt_asid* asid, uint64_t ip, void* data) {
  const struct target* target = data;
  if (ip < target->address) return 0;
  const uint64_t offset = (ip - target->address) / page_size * page_size;
  uint8_t page[page_size];
  if (fseek(target->memory, (long)offset, SEEK_SET) != 0) return 0;
  const size_t size = fread(page, 1, sizeof page, target->memory);
  if (size <= ip - target->address - offset) return 0;

  (void)asid; /* The page is the same in every address space. */
  const int status = iptng_image_add_memory(image, page, size, NULL, target->address + offset, 0);
  return status < 0 ? status : 1;
}

/* As in AFL, a count is new if it is the first of its magnitude. */
static unsigned count_news(const uint8_t* map, uint8_t* seen) {
  unsigned news = 0;
  for (size_t i = 0; i < map_size; ++i) {
    uint8_t magnitude = map[i];
    while (magnitude & (magnitude - 1)) magnitude &= (uint8_t)(magnitude - 1);
    if (magnitude & ~seen[i]) ++news;
    seen[i] |= magnitude;
  }
  return news;
}

static int judge_run(struct iptng_counter* counter, const char* trace, uint8_t* seen) {
  uint8_t map[map_size] = {0};
  struct pt_config config;
  struct iptng_totals totals = {0};
  read_trace(trace, &config); /* For a real processor, also set config.errata. */
  iptng_counter_reset(counter);
  int status = iptng_counter_add(counter, &config, NULL);
  free(config.begin);
  if (status == 0) status = iptng_counter_bitmap(counter, map, sizeof map, NULL, 0);
  if (status == 0) status = iptng_counter_totals(counter, &totals, sizeof totals);
  if (status != 0) {
    fprintf(stderr, "%s: %s\n", trace, pt_errstr(pt_errcode(status)));
    return 1;
  }
  printf("%s: %" PRIu64 " edges taken, %" PRIu64 " errors, %u new\n", trace, totals.edges,
         totals.errors, count_news(map, seen));
  return 0;
}

int main(int argc, char** argv) {
  if (argc < 4) {
    fprintf(stderr, "usage: %s CODE ADDRESS TRACE...\n", argv[0]);
    return 2;
  }
  struct target target = {fopen(argv[1], "rb"), strtoull(argv[2], NULL, 0)};
  if (!target.memory) {
    perror(argv[1]);
    return 1;
  }
  struct iptng_counter_params params = {.size = sizeof params,
                                        .image = pt_image_alloc(NULL),
                                        .missing_code = fetch_page,
                                        .data = &target};
  struct iptng_counter* counter = iptng_counter_alloc(&params);

  static uint8_t seen[map_size];
  int failed = 0;
  for (int i = 3; i < argc && !failed; ++i) failed = judge_run(counter, argv[i], seen);

  iptng_counter_free(counter);
  pt_image_free(params.image);
  fclose(target.memory);
  return failed;
}
