#include "record/perf_file.hpp"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace iptng::record {
namespace {

namespace feature {
enum : unsigned {
  build_id = 2,
  arch = 6,
  cpu_count = 7,
  cpu_description = 8,
  cpuid = 9,
  command_line = 11,
  pmu_mappings = 16,
  auxtrace = 18,
};
}  // namespace feature

struct Section {
  uint64_t offset = 0;
  uint64_t size = 0;

  [[nodiscard]] uint64_t end() const { return offset + size; }
};

void check(int status) {
  if (status == 0) return;
  throw std::runtime_error(std::string("the trace buffer failed: ") + iptng_trace_strerror(status));
}

iptng_trace_info info_of(const iptng_trace& buffer) {
  iptng_trace_info info{};
  check(iptng_trace_query(&buffer, &info, sizeof info));
  return info;
}

std::string counted(std::string_view text) {
  const std::string padded = Bytes{}.text(text).data;
  return Bytes{}.add(static_cast<uint32_t>(padded.size())).data + padded;
}

perf_event_attr event_of(const Settings& settings) {
  using namespace pt_config_bit;
  const uint64_t psb_period = std::bit_width(settings.psb_period >> 12);  // 2 KiB times 2^this.
  perf_event_attr event{};
  event.type = pmu_type;
  event.size = sizeof event;
  event.config = pass_through | branches | tsc | mtc | (settings.cyc ? cyc : 0) |
                 (settings.return_compression ? 0 : no_return_compression) |
                 virtual_clock::mtc_period << mtc_period_shift | psb_period << psb_period_shift;
  event.sample_period = 1;
  event.sample_type = PERF_SAMPLE_IP | perf::sample::tid | perf::sample::time |
                      perf::sample::identifier | (settings.per_cpu ? perf::sample::cpu : 0);
  event.exclude_kernel = event.exclude_hv = event.inherit = event.sample_id_all = 1;
  event.mmap = event.mmap2 = event.comm = event.comm_exec = event.task = 1;
  event.context_switch = settings.per_cpu;
  return event;
}

}  // namespace

PerfFile::PerfFile(const Settings& settings) : settings_(settings) {
  iptng_trace_config config{};
  config.size = sizeof config;
  config.max_size = config.max_record_size = settings.max_size;
  config.max_writers = 1;
  const auto at_start = [](uint64_t, uint64_t, uint64_t* offset, void*) {
    *offset = 0;
    return 0;
  };
  check(iptng_trace_describe(&buffer_, &config));
  check(iptng_trace_allocate(&buffer_, at_start, nullptr));

  // Pages take memory only once a record reaches them.
  const size_t size = info_of(buffer_).allocated;
  void* const block = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (block == MAP_FAILED) fail_to("allocate a buffer of " + std::to_string(size) + " bytes");
  block_.reset(block, [size](void* start) { munmap(start, size); });
  check(iptng_trace_init(&buffer_, block, size, iptng_trace_no_zero));

  file_.reset(open(settings.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (file_.get() < 0) fail_to("create " + settings.output);
  add(auxtrace_info_record(settings));
}

bool PerfFile::add(std::string_view record) {
  // A record larger than the whole buffer must fill it too, and it is never empty by then.
  const uint64_t size = std::min<uint64_t>(record.size(), settings_.max_size);
  void* room = nullptr;
  const int status = iptng_trace_reserve_address(&buffer_, size, 0, &room);
  if (status == -iptng_trace_full) return false;
  check(status);
  std::copy_n(record.data(), size, static_cast<char*>(room));
  size_ += size;
  return true;
}

bool PerfFile::add_trace(std::string_view auxtrace_record) {
  if (!add(auxtrace_record)) return false;
  trace_positions_.push_back(size_ - auxtrace_record.size());
  return true;
}

std::map<unsigned, std::string> PerfFile::features(uint64_t records_offset) const {
  constexpr uint64_t auxtrace_header_size = 48;
  std::map<unsigned, std::string> all = {
      {feature::arch, counted("x86_64")},
      {feature::cpu_count, Bytes{}.add(settings_.cpus, settings_.cpus).data},
      {feature::cpu_description,
       counted("iptng record: emulated; time is a virtual clock that counts instructions")},
      {feature::cpuid, counted("GenuineIntel,6,0,0")},  // No real model, and so no errata.
      {feature::pmu_mappings, Bytes{}.add(uint32_t{1}, pmu_type).data + counted("intel_pt")},
      {feature::command_line, Bytes{}.add(static_cast<uint32_t>(settings_.command.size())).data},
      {feature::auxtrace, Bytes{}.add(uint64_t{trace_positions_.size()}).data},
  };
  for (const std::string& word : settings_.command) all[feature::command_line] += counted(word);
  for (const auto& [path, id] : build_ids_) all[feature::build_id] += build_id_record(path, id);
  for (const uint64_t position : trace_positions_) {
    all[feature::auxtrace] += Bytes{}.add(records_offset + position, auxtrace_header_size).data;
  }
  return all;
}

void PerfFile::write(std::string_view last_records) {
  constexpr uint64_t header_size = 104;
  const iptng_trace_info info = info_of(buffer_);
  const Section ids{header_size, sizeof event_id};
  const Section events{ids.end(), sizeof(perf_event_attr) + sizeof ids};
  const Section records{events.end(), info.size + last_records.size()};

  const auto contents = features(records.offset);
  std::array<uint64_t, 4> present{};
  Bytes table;
  Section place{records.end(), contents.size() * sizeof(Section)};
  for (const auto& [bit, content] : contents) {
    present[0] |= uint64_t{1} << bit;
    place = {place.end(), content.size()};
    table.add(place);
  }

  put(Bytes{"PERFILE2"}.add(header_size, events.size, events, records, Section{}, present).data);
  put(Bytes{}.add(event_id, event_of(settings_), ids).data);
  put({static_cast<const char*>(block_.get()) + info.begin, info.size});
  put(last_records);
  put(table.data);
  for (const auto& [bit, content] : contents) put(content);
}

void PerfFile::put(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0) fail_to("write " + settings_.output);
    bytes.remove_prefix(static_cast<size_t>(written));
  }
}

}  // namespace iptng::record
