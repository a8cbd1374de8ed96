#include "bundle/raw_files.hpp"

#include <fmt/core.h>

#include <set>

#include "perf/write.hpp"
#include "recording/container.hpp"

namespace iptng::bundle {
namespace {

using recording::Binary;
using recording::Queue;

class RawWriter {
 public:
  RawWriter(const recording::Recording& recording, const RawSettings& settings, NewFiles& files)
      : recording_(recording), settings_(settings), files_(files) {}

  RawFiles run() {
    describe_processor();
    describe_samples();
    write_sideband();
    for (const Queue& queue : recording_.queues()) write_trace(queue);
    if (settings_.copies_code) copy_code();
    return std::move(result_);
  }

 private:
  template <class Value>
  void add_setting(const char* option, const Value& value) {
    result_.settings.insert(result_.settings.end(), {option, fmt::format("{}", value)});
  }

  void describe_processor() {
    const perf::Settings& pt = recording_.settings;
    if (pt_errata errata; pt_cpu_errata(&errata, &pt.cpu) == 0) {
      add_setting("--cpu", fmt::format("{}/{}/{}", pt.cpu.family, pt.cpu.model, pt.cpu.stepping));
    }
    add_setting("--pevent:time-shift", pt.clock.shift);
    add_setting("--pevent:time-mult", pt.clock.mult);
    add_setting("--pevent:time-zero", pt.clock.zero);
    add_setting("--cpuid-0x15.eax", pt.tsc_ctc_ratio_d);
    add_setting("--cpuid-0x15.ebx", pt.tsc_ctc_ratio_n);
    add_setting("--nom-freq", pt.max_non_turbo_ratio);
    add_setting("--mtc-freq", pt.mtc_period);
    if (recording_.has(iptng_perf_has_kernel)) {
      add_setting("--pevent:kernel-start", fmt::format("{:#x}", recording::kernel_start));
    }
    if (!recording_.has(iptng_perf_is_timed)) {
      result_.warnings.emplace_back(
          "the trace has no time, so ptxed cannot tell when sideband applies; give it the code "
          "with --elf");
    }
  }

  // The tools take 255 sample configs, and an event has an id for each cpu. Where there are more,
  // the most common type serves as the default.
  void describe_samples() {
    const perf::Events& events = recording_.contents.events;
    std::map<uint64_t, uint64_t> types = {{0, events.all().front().sample_type}};
    for (const auto& [id, event] : events.by_id()) types.emplace(id, event->sample_type);
    std::map<uint64_t, size_t> uses;
    for (const auto& [id, type] : types) ++uses[type];
    const uint64_t usual =
        std::ranges::max_element(uses, {}, [](const auto& each) { return each.second; })->first;

    add_setting("--pevent:sample-type", fmt::format("{:#x}", usual));
    for (const auto& [id, type] : types) {
      if ((type & perf::sample::identifier) == 0 || (type == usual && types.size() > UINT8_MAX))
        continue;
      add_setting("--pevent:sample-config", fmt::format("{}:{:#x}", id, type));
    }
  }

  [[nodiscard]] std::string sideband_name(const char* kind, int32_t number) const {
    return number < 0 ? settings_.base + "-sideband.pevent"
                      : fmt::format("{}-sideband-{}{}.pevent", settings_.base, kind, number);
  }

  // The recording has kept only what it needs, so the file is read again.
  [[nodiscard]] recording::Sorter sorted_records() const {
    recording::Sorter records;
    recording::Contents contents(File::open(recording_.contents.bytes.file().path_of_descriptor()));
    contents.on_kernel_record = [&](const perf::Header& header, ByteSpan body) {
      perf::Trailer where;
      if (header.type != perf::RecordType::sample) {
        where = contents.events.trailer_of(header, body);
      } else if (const perf::Event* const event = contents.events.owner_of(header, body)) {
        perf::Fields in(body);
        where = perf::read_sample(event->attributes, in).where;
      }
      const std::string head = perf::FieldWriter{}.add(recording::ids_of(where), header).data;
      records.add(where.time.value_or(0),
                  {reinterpret_cast<const uint8_t*>(head.data()), head.size()}, body);
    };
    read_container(contents, recording_.binaries.recording_folder());
    records.finish();
    return records;
  }

  // ptxed follows every thread that its primary file mentions. So where each thread has a queue,
  // the records are written a second time, divided by thread.
  void write_sideband() {
    const bool by_thread = !recording_.has(iptng_perf_is_per_cpu) &&
                           (recording_.queues().size() > 1 ||
                            (recording_.settings.event->sample_type & perf::sample::cpu) != 0);
    const recording::Sorter records = sorted_records();
    recording::Sorter::Cursor cursor(records);
    while (const auto item = cursor.next()) {
      const auto ids = recording::value_in<recording::Ids>(item->bytes);
      const ByteSpan record = item->bytes.subspan(sizeof ids);
      std::string name = sideband_name("cpu", ids.cpu);
      files_.append(name, record);
      if (by_thread) files_.append(name = sideband_name("tid", std::max(ids.tid, 0)), record);
      if (sideband_.insert(name).second) perf::max_threads.check(sideband_.size());
    }
    for (const std::string& name : sideband_) result_.sideband.push_back(files_.path_of(name));
  }

  [[nodiscard]] std::string primary_of(const Queue& queue) const {
    for (const std::string& name :
         {sideband_name("tid", queue.tid), sideband_name("cpu", queue.cpu)}) {
      const bool is_cpus = name == sideband_name("cpu", queue.cpu);
      if (sideband_.contains(name) && (is_cpus || !recording_.has(iptng_perf_is_per_cpu)))
        return files_.path_of(name);
    }
    return {};
  }

  void write_trace(const Queue& queue) {
    const auto name_of = [&](uint64_t index) {
      const std::string part = settings_.splits_buffers ? fmt::format(".{}", index) : "";
      return fmt::format("{}-aux-idx{}{}.bin", settings_.base, queue.idx, part);
    };
    bool overlaps = false;
    for (uint64_t index = 0; index < queue.buffer_count; ++index) {
      const recording::Buffer buffer = recording_.contents.queues.buffer(queue, index);
      overlaps |= buffer.use_begin != 0;
      const std::string name = name_of(index);
      files_.append(name, "");
      for_each_part(recording_.contents.bytes, buffer.position, buffer.size,
                    [&](ByteSpan part) { files_.append(name, part); });
    }
    result_.traces.push_back({queue.idx, files_.path_of(name_of(0)), primary_of(queue)});
    if (!settings_.splits_buffers && (overlaps || queue.stretch_count > 1)) {
      result_.warnings.push_back(fmt::format(
          "{} joins trace that {}, and ptxed cannot see where; --split keeps the buffers apart",
          result_.traces.back().path, overlaps ? "overlaps" : "has gaps"));
    }
  }

  void copy_code() {
    const recording::Binaries& binaries = recording_.binaries;
    const std::string root = settings_.base + "-sysroot";
    files_.append(root + "/.keep", "");
    add_setting("--pevent:sysroot", files_.path_of(root));
    for (size_t index = 0; index < binaries.size(); ++index) {
      const Binary& binary = binaries[index];
      const bool is_vdso = binary.kind == Binary::Kind::vdso;
      if (binary.kind != Binary::Kind::file && !is_vdso) continue;
      if (*binary.name == '[' && !is_vdso) continue;
      const std::string name = root + (*binary.name == '/' ? "" : "/") + binary.name;
      if (!binaries.look_up(index).is_found()) {
        result_.warnings.push_back(
            fmt::format("{} is left out: the build that ran is not found", binary.name));
      } else if (!files_.copy(name, binary.path)) {
        result_.warnings.push_back(fmt::format(
            "a build of {} is left out: ptxed takes one file for each name, inside the sysroot",
            binary.name));
      } else if (is_vdso) {
        add_setting(binary.facts.abi == elf::ElfFacts::Abi::ia32  ? "--pevent:vdso-ia32"
                    : binary.facts.abi == elf::ElfFacts::Abi::x32 ? "--pevent:vdso-x32"
                                                                  : "--pevent:vdso-x64",
                    files_.path_of(name));
      }
    }
    const std::string kcore = settings_.base + "-kcore";
    if (!binaries.kcore().empty() && files_.copy(kcore, binaries.kcore())) {
      result_.code = {"--pevent:kcore", files_.path_of(kcore)};
    }
  }

  const recording::Recording& recording_;
  const RawSettings& settings_;
  NewFiles& files_;
  std::set<std::string> sideband_;  // Names.
  RawFiles result_;
};

}  // namespace

Words RawFiles::options_for(const Trace& trace) const {
  Words words = settings;
  for (const std::string& path : sideband) {
    words.insert(words.end(),
                 {path == trace.primary ? "--pevent:primary" : "--pevent:secondary", path});
  }
  return words;
}

RawFiles write_raw_files(const recording::Recording& recording, const RawSettings& settings,
                         NewFiles& files) {
  return RawWriter(recording, settings, files).run();
}

}  // namespace iptng::bundle
