#include "bundle/lldb.hpp"

#include <fmt/core.h>

#include <bit>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "bundle/raw_files.hpp"
#include "elf/elf_file.hpp"
#include "perf/write.hpp"
#include "recording/psb_index.hpp"

namespace iptng::bundle {
namespace {

using Json = nlohmann::ordered_json;

constexpr recording::Moment in_the_end{UINT64_MAX, UINT64_MAX};

// Where the first segment of the file would lie, given one mapping of its code.
std::optional<uint64_t> load_address(const recording::Mapping& mapping, const elf::ElfFile& file) {
  const std::vector<elf::LoadSegment> segments = file.segments();
  for (const elf::LoadSegment& segment : segments) {
    if (!segment.is_code || segment.offset + segment.file_size <= mapping.offset) continue;
    const uint64_t bias = mapping.start - mapping.offset + segment.offset - segment.address;
    return bias + segments.front().address;
  }
  return std::nullopt;
}

// LLDB decodes nothing of a processor that its libipt does not know, and uses the model only for
// errata. So this names the oldest that has the same, or else one that has only APL11, whose
// workaround does no harm.
Json describe_processor(const pt_cpu& traced) {
  const auto errata_of = [](const pt_cpu& cpu) {
    pt_errata errata;
    pt_cpu_errata(&errata, &cpu);
    return std::bit_cast<std::array<uint8_t, sizeof errata>>(errata);
  };
  pt_cpu named{pcv_intel, 6, 0, 0};
  for (const uint8_t model :
       std::to_array<uint8_t>({0x3d, 0x4e, 0x55, 0x5c, 0x66, 0x8f, 0x97, 0x7a})) {
    named.model = model;
    if (errata_of(named) == errata_of(traced)) break;
  }
  return {{"vendor", "GenuineIntel"},
          {"family", named.family},
          {"model", named.model},
          {"stepping", 0}};
}

class BundleWriter {
 public:
  BundleWriter(const recording::Recording& recording, const std::string& folder, NewFiles& files)
      : recording_(recording),
        timeline_(recording.timeline),
        folder_(folder + '/'),
        files_(files) {}

  LldbBundle run() {
    const perf::Settings& settings = recording_.settings;
    const bool is_timed = recording_.has(iptng_perf_is_timed);
    const bool is_per_cpu = recording_.has(iptng_perf_is_per_cpu);
    if (is_per_cpu && (!is_timed || settings.switch_mode == perf::SwitchMode::none)) {
      throw Failure(
          "LLDB needs times and context switches to divide a cpu's trace among threads; record "
          "with tsc and --switch-events, or with --per-thread");
    }
    Json bundle = {{"type", "intel-pt"}, {"cpuInfo", describe_processor(settings.cpu)}};
    if (is_timed) {
      bundle["tscPerfZeroConversion"] = {{"timeMult", settings.clock.mult},
                                         {"timeShift", settings.clock.shift},
                                         {"timeZero", std::to_string(settings.clock.zero)}};
    }
    for (const recording::Queue& queue : recording_.queues()) {
      if (is_per_cpu) {
        bundle["cpus"].push_back({{"id", queue.cpu},
                                  {"iptTrace", write_trace("cpu", queue.cpu, queue)},
                                  {"contextSwitchTrace", write_switches(queue.cpu)}});
      } else {
        note_thread(queue.tid, in_the_end).trace = write_trace("thread", queue.tid, queue);
      }
    }
    bundle["processes"] = Json::array();
    for (const auto& [pid, threads] : processes_) {
      bundle["processes"].push_back(describe_process(pid, threads));
    }
    warn_of_limits();
    files_.append(folder_ + "trace.json",
                  bundle.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
    return {files_.path_of(folder_ + "trace.json"), {warnings_.begin(), warnings_.end()}};
  }

 private:
  struct Thread {
    int32_t pid = -1;
    std::string trace;
  };
  using Threads = std::map<int32_t, Thread>;

  Thread& note_thread(int32_t tid, recording::Moment moment) {
    const int32_t known = timeline_.view(tid, moment).thread->pid;
    const int32_t pid = known >= 0 ? known : tid;
    Thread& thread = processes_[pid][tid];
    thread.pid = pid;
    return thread;
  }

  // LLDB cannot be told of a gap, so what follows one is left out up to its first PSB.
  std::string write_trace(const char* kind, int32_t id, const recording::Queue& queue) {
    const recording::Queues& queues = recording_.contents.queues;
    std::string name = fmt::format("{}-{}.trace", kind, id);
    files_.append(folder_ + name, "");
    uint64_t start = 0;
    for (uint64_t index = 0; index < queue.pieces.count; ++index) {
      const recording::Piece piece = queues.piece(queue, index);
      if (piece.offset == 0 && piece.queue_offset >= start) {
        const auto psb = recording::PsbIndex(queues, queue).from(piece.queue_offset);
        start = psb ? psb->offset : UINT64_MAX;
      }
      const uint64_t skipped = std::min(piece.size, start - std::min(start, piece.queue_offset));
      for_each_part(recording_.contents.bytes, piece.position + skipped, piece.size - skipped,
                    [&](ByteSpan part) { files_.append(folder_ + name, part); });
    }
    if (queue.stretch_count > 1) warnings_.emplace("the trace has gaps, which LLDB does not show");
    return name;
  }

  // LLDB reads only SWITCH_CPU_WIDE records, with a trailer of a thread and a time. Each must
  // be at least a tick later than the last.
  std::string write_switches(int32_t cpu) {
    std::string name = fmt::format("cpu-{}.switches", cpu);
    files_.append(folder_ + name, "");
    const perf::Clock& clock = recording_.settings.clock;
    uint64_t last_tsc = 0;
    const auto write = [&](uint16_t misc, perf::Thread own, perf::Thread other, uint64_t tsc) {
      const uint64_t time = clock.to_time(std::max(tsc, last_tsc + 1)) + 1;
      last_tsc = clock.to_tsc(time);
      const perf::Header header{perf::RecordType::context_switch_cpu_wide, misc, 32};
      files_.append(folder_ + name, perf::FieldWriter{}.add(header, other, own, time).data);
    };
    constexpr perf::Thread nobody{UINT32_MAX, UINT32_MAX};
    perf::Thread running = nobody;
    const recording::Rows rows = timeline_.switches_of(cpu);
    for (uint64_t row = rows.first; row < rows.end(); ++row) {
      const auto [stamp, handover] = timeline_.switches()[row];
      perf::Thread next = nobody;
      if (handover.tid >= 0) {
        next = {static_cast<uint32_t>(note_thread(handover.tid, {0, stamp.record}).pid),
                static_cast<uint32_t>(handover.tid)};
      }
      if (next == running) continue;
      if (running != nobody) {
        write(perf::misc_bit::switch_out, running, next, stamp.tsc);
        warnings_.emplace(
            "LLDB divides a cpu's trace among threads only at PSBs, so it shows the start of a "
            "turn that has none under the thread before; a recording per thread avoids that");
      }
      if (next != nobody) write(0, next, running, stamp.tsc);
      running = next;
    }
    return name;
  }

  Json describe_process(int32_t pid, const Threads& threads) {
    Json process = {{"pid", pid},
                    {"triple", "x86_64-*-linux"},
                    {"threads", Json::array()},
                    {"modules", Json::array()}};
    for (const auto& [tid, thread] : threads) {
      Json& entry = process["threads"].emplace_back(Json{{"tid", tid}});
      if (!thread.trace.empty()) entry["iptTrace"] = thread.trace;
    }
    std::set<const recording::Binary*> seen;
    const recording::Tree code = timeline_.view(threads.begin()->first, in_the_end).space.user;
    for (const recording::Mapping& mapping : timeline_.mappings().all(code)) {
      const recording::Binary& binary = recording_.binaries.look_up(mapping);
      if (!binary.has_file() || !seen.insert(&binary).second) continue;
      if (!binary.is_found()) {
        if (*binary.name == '[' && binary.kind != recording::Binary::Kind::vdso) continue;
        warnings_.insert(
            fmt::format("{} is left out: the build that ran is not found", binary.name));
        continue;
      }
      const auto address = load_address(mapping, elf::ElfFile(binary.path));
      if (!address) continue;
      if (binary.facts.abi == elf::ElfFacts::Abi::ia32) process["triple"] = "i386-*-linux";
      process["modules"].push_back({{"systemPath", binary.name},
                                    {"file", copy_of(binary)},
                                    {"loadAddress", fmt::format("{:#x}", *address)}});
    }
    return process;
  }

  // LLDB shows the name of the copy.
  std::string copy_of(const recording::Binary& binary) {
    std::string name = fmt::format("modules/{}/{}", binary.index,
                                   std::filesystem::path(binary.name).filename().native());
    (void)files_.copy(folder_ + name, binary.path);  // Processes share it.
    return name;
  }

  void warn_of_limits() {
    if (recording_.has(iptng_perf_has_kernel)) {
      warnings_.emplace("the bundle has no kernel code, so LLDB shows errors in its place");
    }
    std::set<int32_t> changed;
    std::set<int32_t> has_code;
    recording::Sideband::Cursor cursor(recording_.contents.sideband);
    while (const recording::Entry* entry = cursor.next()) {
      if (const auto* fork = entry->as<perf::Fork>()) {
        has_code.insert(static_cast<int32_t>(fork->thread.pid));
      } else if (const auto* comm = entry->as<perf::Comm>(); comm != nullptr && comm->exec) {
        const auto pid = static_cast<int32_t>(comm->thread.pid);
        if (!has_code.insert(pid).second && processes_.contains(pid)) changed.insert(pid);
      }
    }
    if (changed.empty()) return;
    warnings_.insert(fmt::format(
        "LLDB takes one set of code for each process, so it decodes wrongly what {} of them ran "
        "before their last exec; the first is pid {}",
        changed.size(), *changed.begin()));
  }

  const recording::Recording& recording_;
  const recording::Timeline& timeline_;
  std::string folder_;
  NewFiles& files_;
  std::map<int32_t, Threads> processes_;
  std::set<std::string> warnings_;
};

}  // namespace

LldbBundle write_lldb_bundle(const recording::Recording& recording, const std::string& folder,
                             NewFiles& files) {
  return BundleWriter(recording, folder, files).run();
}

}  // namespace iptng::bundle
