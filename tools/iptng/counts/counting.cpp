#include "iptng/counts/counting.hpp"

#include <sched.h>

#include <algorithm>
#include <filesystem>

#include "common/trace.hpp"
#include "iptng/progress.hpp"

namespace iptng::tools::counts {
namespace {

// Each thread sums up its counts after each window. With 1 MiB that took 40% of the time on cc1.
constexpr uint64_t window_per_thread = 8 << 20;
constexpr uint64_t max_window = 512 << 20;
constexpr uint64_t release_period = 1 << 20;

// The counter is emptied after this much trace, before its list of errors can fill up.
constexpr uint64_t collection_period = 64 << 20;

// Those that this process may run on, which a batch system may have limited.
uint32_t processors() {
  cpu_set_t allowed;
  // It fails only on a machine that has more than the set holds, which is 1,024.
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return IPTNG_MAX_THREADS;
  return static_cast<uint32_t>(CPU_COUNT(&allowed));
}

void check(int status) {
  if (status == -pte_nomem) throw std::bad_alloc();
  if (status < 0) fail("failed to count: {}", error_text(status));
}

iptng_error cause_of(const iptng_problem& problem) {
  switch (pt_errcode(problem.error)) {
    case pte_ok: return iptng_error_overflow;
    case pte_nomap: return iptng_error_no_code;
    case pte_bad_opc:
    case pte_bad_packet:
    case pte_bad_context:
    case pte_nosync:
    case pte_ip_suppressed: return iptng_error_bad_packet;
    default: return iptng_error_mismatch;
  }
}

class Counting {
 public:
  Counting(Recording& recording, const CountSettings& settings)
      : recording_(recording),
        threads_(settings.jobs != 0 ? settings.jobs : processors()),
        by_binary_(settings.shard || settings.report.format != ReportSettings::Format::edges),
        progress_(!settings.input.quiet),
        counter_(allocate_counter()) {}

  // Call it once.
  Counts run(uint64_t begin, uint64_t end) {
    const uint64_t window_size = std::clamp<uint64_t>(
        threads_ * window_per_thread, recording_.is_mapped() ? collection_period : 0, max_window);
    total_ = end - begin;
    for (uint64_t collected = 0; done_ < total_;) {
      const Recording::Stretch& stretch = recording_.stretch_with(begin + done_);
      const uint64_t offset = begin + done_ - stretch.start;
      const uint64_t size = std::min({window_size, total_ - done_, stretch.size - offset});
      add(recording_.load(stretch, offset, size, threads_));
      done_ += size;
      if (done_ - collected >= collection_period || done_ == total_) {
        collect();
        collected = done_;
      }
    }
    return std::move(counts_);
  }

 private:
  iptng_counter* allocate_counter() {
    iptng_counter_params params{};
    params.size = sizeof params;
    params.image = recording_.image();
    params.threads = threads_;
    params.data = this;
    params.progress = [](uint64_t done_in_window, uint64_t, void* self) {
      static_cast<Counting*>(self)->note_progress(done_in_window);
      return 0;
    };
    return iptng_counter_alloc(&params);
  }

  void note_progress(uint64_t done_in_window) {
    const uint64_t done = done_ + done_in_window;
    progress_.show(done, total_);
    if (done - released_ < release_period) return;
    recording_.release();
    released_ = done;
  }

  void add(const Recording::Window& window) {
    if (window.begin == window.end) return;
    const iptng_trace_params params{sizeof params, window.begin, window.end, window.switches.data(),
                                    window.switches.size()};
    check(iptng_counter_add(counter_.get(), &window.config, &params));
  }

  template <class Item>
  std::span<const Item> list(int (*get)(iptng_counter*, const Item**, size_t*)) {
    const Item* items = nullptr;
    size_t count = 0;
    check(get(counter_.get(), &items, &count));
    return {items, count};
  }

  // Moves what the counter has to `counts_`.
  void collect() {
    spaces_ = list(iptng_counter_spaces);
    for (const iptng_edge_count& edge : list(iptng_counter_edges)) {
      counts_.edges[{edge.from, edge.to}] += edge.count;
      if (by_binary_) collect_edge(edge);
    }
    if (by_binary_) {
      for (const iptng_block_count& block : list(iptng_counter_blocks)) {
        const auto [file, first] = locate(block.space, block.first);
        const auto mode = static_cast<pt_exec_mode>(block.mode);
        counts_of(file).blocks[{first, block.ninsn, mode}] += block.count;
      }
    }
    collect_errors();
    check(iptng_counter_reset(counter_.get()));
  }

  void collect_edge(const iptng_edge_count& edge) {
    if (edge.kind == iptng_edge_return || edge.kind == iptng_edge_far) return;
    const auto to = locate(edge.space, edge.to);
    if (edge.kind == iptng_edge_call || edge.kind == iptng_edge_indirect_call) {
      counts_of(to.file).calls[to.offset] += edge.count;
    } else if (const auto from = locate(edge.space, edge.from); from.file == to.file) {
      counts_of(to.file).jumps[{from.offset, to.offset}] += edge.count;
    }
  }

  void collect_errors() {
    const auto problems = list(iptng_counter_problems);
    for (const iptng_problem& problem : problems) {
      Cause cause{cause_of(problem), {}};
      cause.in_kernel = problem.ip >> 63 != 0;
      if (const Recording::File* const file = locate(problem.space, problem.ip).file) {
        cause.binary = file->name;
        cause.status = file->status;
      }
      counts_.add_errors(cause, {1, problem.ip});
    }

    iptng_totals totals{};
    check(iptng_counter_totals(counter_.get(), &totals, sizeof totals));
    const uint64_t unlisted = totals.errors + totals.gaps - problems.size();
    if (unlisted != 0) counts_.add_errors({iptng_error_unknown, {}}, {unlisted});
  }

  Recording::Location locate(uint32_t space, uint64_t address) {
    const Recording::Location found = recording_.locate(spaces_[space].cr3, address);
    return found.file != nullptr ? found : Recording::Location{nullptr, address};
  }

  BinaryCounts& counts_of(const Recording::File* file) {
    BinaryCounts*& known = binaries_[file];
    if (known != nullptr) return *known;

    BinaryCounts description;
    description.name = file != nullptr ? file->name : unknown_name;
    description.path = file != nullptr ? file->path : "";
    description.is_kernel = file != nullptr && file->is_kernel;
    const BinaryId id{std::filesystem::path(description.name).filename(),
                      identify_file(description.path)};
    known = &counts_.binary(id, description);
    return *known;
  }

  Recording& recording_;
  uint32_t threads_;
  bool by_binary_;
  ProgressBar progress_;
  Owned<iptng_counter, iptng_counter_free> counter_;
  uint64_t total_ = 0;  // Bytes of trace.
  uint64_t done_ = 0;   // Before the current window.
  uint64_t released_ = 0;
  std::span<const iptng_space> spaces_;
  Counts counts_;
  std::map<const Recording::File*, BinaryCounts*> binaries_;
};

// Where the first `parts` of `total` end.
uint64_t boundary(uint64_t size, uint64_t parts, uint64_t total) {
  return size / total * parts + size % total * parts / total;
}

}  // namespace

Counts count(Recording& recording, const CountSettings& settings) {
  const Part part = settings.shard.value_or(Part{});
  const uint64_t begin = boundary(recording.size(), part.number - 1, part.total);
  const uint64_t end = boundary(recording.size(), part.number, part.total);
  Counts counts = Counting(recording, settings).run(begin, end);
  if (part.number == 1) recording.add_losses(counts);
  return counts;
}

Origin origin_of(Recording& recording, const InputSettings& input, Part part) {
  Fingerprint trace;
  Fingerprint setup;
  recording.describe(trace, setup);
  trace.add_sampled(recording.size(), [&](uint64_t position, std::span<uint8_t> bytes) {
    while (!bytes.empty()) {
      const Recording::Stretch& stretch = recording.stretch_with(position);
      const uint64_t offset = position - stretch.start;
      const uint64_t size = std::min<uint64_t>(bytes.size(), stretch.size - offset);
      recording.read(stretch, offset, bytes.first(size));
      bytes = bytes.subspan(size);
      position += size;
    }
  });
  return {input.name(), input.is_raw(), trace.value(), setup.value(), part};
}

}  // namespace iptng::tools::counts
