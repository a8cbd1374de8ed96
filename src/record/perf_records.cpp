#include "record/perf_records.hpp"

#include <linux/perf_event.h>

#include <array>
#include <stdexcept>

namespace iptng::record {
namespace {

using perf::RecordType;

constexpr auto auxtrace_info = RecordType{70};
constexpr auto auxtrace = RecordType{71};

struct Draft {
  RecordType type;
  int misc;
  Bytes body;

  [[nodiscard]] std::string finish() const {
    const auto size = static_cast<uint16_t>(perf::header_size + body.data.size());
    return Bytes{}.add(type, static_cast<uint16_t>(misc), size).data + body.data;
  }
};

Bytes task_body(const perf::Task& task) {
  return Bytes{}.add(task.thread.pid, task.parent.pid, task.thread.tid, task.parent.tid, task.time);
}

Draft draft(const perf::Mmap& map) {
  return {RecordType::mmap2, PERF_RECORD_MISC_USER,
          Bytes{}.add(map.thread, map.addr, map.len, map.pgoff, *map.details).text(map.filename)};
}
Draft draft(const perf::Comm& comm) {
  return {RecordType::comm, comm.exec ? PERF_RECORD_MISC_COMM_EXEC : 0,
          Bytes{}.add(comm.thread).text(comm.comm)};
}
Draft draft(const perf::Fork& fork) { return {RecordType::fork, 0, task_body(fork)}; }
Draft draft(const perf::Exit& exit) { return {RecordType::exit, 0, task_body(exit)}; }
Draft draft(const perf::Aux& aux) { return {RecordType::aux, 0, Bytes{}.add(aux)}; }
Draft draft(const perf::Lost& lost) { return {RecordType::lost, 0, Bytes{}.add(lost)}; }
Draft draft(const perf::ItraceStart& start) {
  return {RecordType::itrace_start, 0, Bytes{}.add(start.thread)};
}
Draft draft(const perf::Switch& change) {
  return {RecordType::context_switch, change.out ? PERF_RECORD_MISC_SWITCH_OUT : 0, {}};
}
Draft draft(const auto&) { throw std::logic_error("a recording has no record of this kind"); }

}  // namespace

std::string kernel_record(const perf::Body& body, const Origin& origin) {
  Draft record = std::visit([](const auto& kind) { return draft(kind); }, body);
  record.body.add(origin.thread, origin.time);
  if (origin.cpu) record.body.add(*origin.cpu, uint32_t{0});
  record.body.add(event_id);
  return record.finish();
}

std::string auxtrace_info_record(const Settings& settings) {
  using namespace pt_config_bit;
  using Words = std::array<uint64_t, 3>;
  constexpr uint64_t intel_pt = 1;
  constexpr uint64_t switch_records = 2;
  const Words shift_mult_zero = {0, 1, 0};
  const Words modes = {settings.per_cpu ? switch_records : 0, settings.snapshot != 0,
                       settings.per_cpu};
  const Words ratio_and_cyc = {virtual_clock::ticks_per_crystal, 1, cyc};
  const Words bus_ratio_filter_and_event_trace = {virtual_clock::bus_ratio, 0, 0};

  Bytes body;
  body.add(intel_pt, uint64_t{pmu_type}, shift_mult_zero, /* they are valid */ uint64_t{1});
  body.add(tsc, no_return_compression, modes, mtc, uint64_t{0xf} << mtc_period_shift);
  body.add(ratio_and_cyc, bus_ratio_filter_and_event_trace);
  return Draft{auxtrace_info, 0, body}.finish();
}

std::string auxtrace_record(uint32_t queue, const Origin& origin, uint64_t offset,
                            std::string_view trace) {
  constexpr uint32_t none = UINT32_MAX;
  const uint64_t padding = -trace.size() % 8;
  Bytes body;
  body.add(uint64_t{trace.size() + padding}, offset, origin.time, queue);
  body.add(origin.cpu ? none : origin.thread.tid, origin.cpu.value_or(none), uint32_t{0});
  return Draft{auxtrace, 0, body}.finish().append(trace).append(padding, '\0');
}

std::string build_id_record(std::string_view path, std::string_view id) {
  constexpr int has_size = 1 << 15;
  constexpr int32_t host = -1;
  std::array<char, 20> bytes{};
  const auto size = static_cast<uint32_t>(id.copy(bytes.data(), bytes.size()));
  return Draft{RecordType::none, PERF_RECORD_MISC_USER | has_size,
               Bytes{}.add(host, bytes, size).text(path)}
      .finish();
}

}  // namespace iptng::record
