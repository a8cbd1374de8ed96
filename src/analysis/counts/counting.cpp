#include "analysis/counts/counting.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "analysis/counts/fingerprint.hpp"
#include "platform/cores.hpp"

namespace iptng::analysis::counts {
namespace {

using recording::Binary;
using recording::Recording;
using replay::ExecutedEdge;

// The file that has the names for a binary's positions. Empty if there is none.
std::string path_of(const Recording& recording, const Binary& binary) {
  const std::string path =
      binary.has_own_symbols() ? binary.path : recording.binaries.symbol_list_of(binary);
  return binary.is_found() && !path.empty() ? std::filesystem::absolute(path).string() : "";
}

// The counts of one thread.
class Collector final : public replay::CountVisitor {
 public:
  explicit Collector(Wanted wanted) : wanted_(wanted) {}

  void add(const replay::ExecutedBlock& block, uint64_t count) override {
    if (!wanted_.binaries) return;
    entries_of(block.first.binary)
        .blocks.push_back({{block.first.position, block.instructions, block.mode}, count});
  }

  void add(const ExecutedEdge& edge, uint64_t count) override {
    if (wanted_.edges) edges_.push_back({{edge.from.address, edge.to.address}, count});
    if (!wanted_.binaries) return;
    if (edge.kind == ExecutedEdge::Kind::call) {
      entries_of(edge.to.binary).calls.emplace_back(edge.to.position, count);
      if (wanted_.call_sites && edge.from.binary == edge.to.binary) {
        entries_of(edge.to.binary)
            .call_sites.push_back({{edge.from.position, edge.to.position}, count});
      }
    } else if (edge.kind == ExecutedEdge::Kind::jump && edge.from.binary == edge.to.binary) {
      entries_of(edge.to.binary).jumps.push_back({{edge.from.position, edge.to.position}, count});
    }
  }

  void sort() {
    edges = Tally(std::move(edges_));
    for (auto& [binary, entries] : entries_) {
      BinaryCounts& sorted = binaries[binary];
      sorted.blocks = Tally(std::move(entries.blocks));
      sorted.jumps = Tally(std::move(entries.jumps));
      sorted.calls = Tally(std::move(entries.calls));
      sorted.call_sites = Tally(std::move(entries.call_sites));
    }
  }

  Tally<Edge> edges;
  std::map<const Binary*, BinaryCounts> binaries;

 private:
  struct Entries {
    std::vector<Tally<Block>::Entry> blocks;
    std::vector<Tally<Edge>::Entry> jumps;
    std::vector<Tally<uint64_t>::Entry> calls;
    std::vector<Tally<Edge>::Entry> call_sites;
  };

  Entries& entries_of(const Binary* binary) {
    if (last_ == nullptr || last_->first != binary) last_ = &*entries_.try_emplace(binary).first;
    return last_->second;
  }

  Wanted wanted_;
  std::vector<Tally<Edge>::Entry> edges_;
  std::map<const Binary*, Entries> entries_;
  std::pair<const Binary* const, Entries>* last_ = nullptr;
};

BinaryId describe(const Recording& recording, const Binary* binary, BinaryCounts& counts) {
  counts.name = unknown_name;
  if (binary != nullptr) {
    counts.path = path_of(recording, *binary);
    counts.name = recording.is_raw ? std::filesystem::path(counts.path).lexically_normal().string()
                                   : binary->name;
    counts.is_kernel = !binary->has_own_symbols();
  }
  return {std::filesystem::path(counts.name).filename(), identify_file(counts.path)};
}

// A run is known by its trace, and for perf.data also by its threads, times and binaries.
uint64_t fingerprint_of_run(const Recording& recording) {
  const recording::Queues& queues = recording.contents.queues;
  Fingerprint run;
  if (!recording.is_raw) {
    for (const recording::Queue& queue : queues.all()) {
      for (uint64_t index = 0; index < queue.stretch_count; ++index) {
        const recording::Stretch stretch = queues.stretch(queue, index);
        run.add(fmt::format("{} {} {}", queue.cpu, queue.pid, queue.tid));
        run.add(stretch.size).add(stretch.reference);
      }
    }
    for (size_t index = 0; index < recording.binaries.size(); ++index) {
      run.add(recording.binaries.look_up(index).name);
    }
  }
  // The places that are read ascend.
  auto queue = queues.all().begin();
  uint64_t start = 0;
  const auto read = [&](uint64_t position, std::span<uint8_t> bytes) {
    while (!bytes.empty()) {
      while (position - start >= queue->trace_size) start += queue++->trace_size;
      const uint64_t size = std::min<uint64_t>(bytes.size(), start + queue->trace_size - position);
      queues.read(*queue, position - start, bytes.first(size));
      bytes = bytes.subspan(size);
      position += size;
    }
  };
  return run.add_sampled(recording.trace_size(), read).value();
}

// All else that the counts depend on.
uint64_t fingerprint_of_setup(const replay::Plan& plan) {
  const Recording& recording = plan.recording;
  const replay::Selection& selection = plan.request.selection;
  Fingerprint setup;
  setup.add(plan.params.flags);
  for (const auto& [first, last] : selection.times) setup.add(first).add(last);
  setup.add(fmt::format("{} / {} / {}", fmt::join(selection.cpus, " "),
                        fmt::join(selection.pids, " "), fmt::join(selection.tids, " ")));
  for (const perf::Filter& filter : recording.settings.filters) {
    setup.add(filter.enables).add(filter.start).add(filter.size);
  }

  std::vector<std::string> contents;
  for (size_t index = 0; index < recording.binaries.size(); ++index) {
    const Binary& binary = recording.binaries.look_up(index);
    contents.push_back(binary.is_kernel != 0 ? "" : identify_file(path_of(recording, binary)));
    setup.add(binary.is_found()).add(contents.back());
  }
  if (recording.is_raw) {
    const recording::Timeline& timeline = recording.timeline;
    for (const recording::Mapping& section :
         timeline.mappings().all(timeline.view(-1, {}).space.user)) {
      setup.add(contents[section.binary->index])
          .add(section.offset)
          .add(section.start)
          .add(section.end);
    }
  }
  return setup.value();
}

}  // namespace

Counts collect(const replay::Replay& replay, Wanted wanted) {
  std::vector<Collector> parts(replay.parts_of_counts(), Collector(wanted));
  for_each_in_parallel(parts.size(), replay.plan().request.threads, [&](size_t part) {
    replay.visit_counts(part, parts[part]);
    parts[part].sort();
  });

  // A count may have been taken back by another thread, so only the sums show what has run.
  Collector& sum = parts.front();
  const auto others = std::span(parts).subspan(1);
  for (const Collector& part : others) {
    for (const auto& [binary, counts] : part.binaries) sum.binaries.try_emplace(binary);
  }
  const auto add_up = [&](auto tally) {
    for (const Collector& part : others) {
      for (const auto& [binary, counts] : part.binaries)
        (sum.binaries.at(binary).*tally).add(counts.*tally);
    }
  };
  const std::array<std::function<void()>, 5> sums = {
      [&] { add_up(&BinaryCounts::blocks); }, [&] { add_up(&BinaryCounts::jumps); },
      [&] { add_up(&BinaryCounts::calls); }, [&] { add_up(&BinaryCounts::call_sites); },
      [&] {
        for (const Collector& part : others) sum.edges.add(part.edges);
      }};
  for_each_in_parallel(sums.size(), static_cast<uint32_t>(parts.size()),
                       [&](size_t index) { sums[index](); });

  Counts counts;
  counts.edges = std::move(sum.edges);
  for (auto& [binary, its] : sum.binaries) {
    if (its.blocks.empty() && its.calls.empty() && its.jumps.empty()) continue;
    const BinaryId id = describe(replay.plan().recording, binary, its);
    counts.add(id, std::move(its));
  }
  return counts;
}

Origin origin_of(const replay::Plan& plan, std::string name) {
  return {std::move(name), plan.recording.is_raw, fingerprint_of_run(plan.recording),
          fingerprint_of_setup(plan), plan.request.selection.part};
}

}  // namespace iptng::analysis::counts
