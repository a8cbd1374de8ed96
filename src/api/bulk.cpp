#include <iptng/bulk.h>

#include "api/config.hpp"
#include "api/image_handle.hpp"
#include "api/sized.hpp"
#include "bulk/counter.hpp"
#include "platform/allocation.hpp"

using iptng::bulk::Report;

struct iptng_counter {
  explicit iptng_counter(const iptng_counter_params& params) : core(params, params.image->core) {}
  iptng::bulk::Counter core;
};

namespace {

bool is_valid(const iptng_trace_params& params) {
  if (params.switches == nullptr && params.switch_count != 0) return false;
  const std::span switches(params.switches, params.switch_count);
  return (params.end == 0 || params.begin <= params.end) &&
         std::ranges::is_sorted(switches, {}, &iptng_switch::tsc);
}

template <class Row>
int list(iptng_counter* counter, std::span<const Row> (Report::*make)(), const Row** rows,
         size_t* count) {
  if (counter == nullptr || rows == nullptr || count == nullptr) return -pte_invalid;
  return iptng::or_nomem([&] {
    const std::span<const Row> made = (counter->core.report().*make)();
    *rows = made.data();
    *count = made.size();
  });
}

}  // namespace

iptng_counter* iptng_counter_alloc(const iptng_counter_params* params) {
  const iptng_counter_params copy = iptng::read_sized(params);
  if (copy.image == nullptr || copy.threads > IPTNG_MAX_THREADS || copy.reserved != 0) {
    return nullptr;
  }
  return new (std::nothrow) iptng_counter(copy);
}

void iptng_counter_free(iptng_counter* counter) { delete counter; }

int iptng_counter_add(iptng_counter* counter, const pt_config* config,
                      const iptng_trace_params* params) {
  const std::optional<pt_config> whole = iptng::read_config(config);
  const iptng_trace_params copy = iptng::read_sized(params);
  if (counter == nullptr || !whole || !is_valid(copy)) return -pte_invalid;
  if (params != nullptr && params->size < offsetof(iptng_trace_params, begin)) return -pte_invalid;
  return counter->core.add(*whole, copy);
}

int iptng_counter_reset(iptng_counter* counter) {
  if (counter == nullptr) return -pte_invalid;
  counter->core.reset();
  return 0;
}

int iptng_counter_totals(iptng_counter* counter, iptng_totals* totals, size_t size) {
  if (counter == nullptr || totals == nullptr) return -pte_invalid;
  return iptng::or_nomem(
      [&] { iptng::store_and_zero_excess(counter->core.report().totals(), totals, size); });
}

int iptng_counter_spaces(iptng_counter* counter, const iptng_space** spaces, size_t* count) {
  return list(counter, &Report::spaces, spaces, count);
}

int iptng_counter_edges(iptng_counter* counter, const iptng_edge_count** edges, size_t* count) {
  return list(counter, &Report::edges, edges, count);
}

int iptng_counter_blocks(iptng_counter* counter, const iptng_block_count** blocks, size_t* count) {
  return list(counter, &Report::blocks, blocks, count);
}

int iptng_counter_problems(iptng_counter* counter, const iptng_problem** problems, size_t* count) {
  return list(counter, &Report::problems, problems, count);
}

int iptng_counter_bitmap(iptng_counter* counter, uint8_t* bitmap, size_t size,
                         const iptng_range* ranges, size_t range_count) {
  if (counter == nullptr || bitmap == nullptr || !std::has_single_bit(size) ||
      (ranges == nullptr && range_count != 0)) {
    return -pte_invalid;
  }
  return iptng::or_nomem([&] {
    counter->core.report().mark({bitmap, size}, {ranges, range_count});
  });
}
