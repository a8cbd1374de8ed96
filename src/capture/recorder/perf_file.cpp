#include "recorder/perf_file.hpp"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>

namespace iptng::record {
namespace {

using perf::FieldWriter;

// The kernel has no fixed number for Intel PT. The file's pmu_mappings say which it has here.
constexpr uint32_t pmu_type = 8;

// Records go to the file in pieces of about this size.
constexpr size_t flush_size = 256 << 10;

std::string string_feature(std::string_view text) { return FieldWriter{}.string(text).data; }

perf::PtInfo pt_info_of(const Settings& settings) {
  using namespace perf::pt_config_bit;
  const auto switches = settings.per_cpu ? perf::SwitchMode::task : perf::SwitchMode::none;
  return {.pmu_type = pmu_type,
          .time_shift = 0,
          .time_mult = 1,
          .time_zero = 0,
          .time_is_valid = 1,
          .tsc_mask = tsc,
          .no_return_compression_mask = no_return_compression,
          .switch_mode = static_cast<uint64_t>(switches),
          .snapshot = settings.snapshot != 0,
          .per_cpu = settings.per_cpu,
          .mtc_mask = mtc,
          .mtc_period_mask = mtc_period_mask,
          .tsc_ctc_ratio_n = virtual_clock::ticks_per_crystal,
          .tsc_ctc_ratio_d = 1,
          .cyc_mask = cyc,
          .max_non_turbo_ratio = virtual_clock::bus_ratio,
          .filter_size = 0};
}

perf_event_attr event_of(const Settings& settings) {
  using namespace perf::pt_config_bit;
  const uint64_t psb_period = std::bit_width(settings.psb_period >> 12);  // 2 KiB times 2^this.
  perf_event_attr event{};
  event.type = pmu_type;
  event.size = sizeof event;
  event.config = pass_through | branches | tsc | mtc | (settings.cyc ? cyc : 0) |
                 (settings.return_compression ? 0 : no_return_compression) |
                 virtual_clock::mtc_period << mtc_period_shift | psb_period << psb_period_shift;
  event.sample_period = 1;
  event.sample_type = perf::sample::ip | perf::written_trailer_fields(settings.per_cpu);
  event.exclude_kernel = event.exclude_hv = event.inherit = event.sample_id_all = 1;
  event.mmap = event.mmap2 = event.comm = event.comm_exec = event.task = 1;
  event.context_switch = settings.per_cpu;
  return event;
}

std::string attributes_of(const Settings& settings) {
  return FieldWriter{}.add(event_of(settings)).data;
}

}  // namespace

PerfFile::PerfFile(const Settings& settings) : settings_(settings) {
  const bool is_dash = settings.output == "-";
  file_.reset(is_dash
                  ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                  : open(settings.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (file_.get() < 0) fail_to("create " + settings.output);
  is_pipe_ = is_dash || lseek(file_.get(), 0, SEEK_CUR) < 0;

  put(is_pipe_ ? perf::pipe_head(attributes_of(settings), features())
               : perf::file_head(attributes_of(settings), 0, {}));
  const std::string info = perf::auxtrace_info_record(pt_info_of(settings));
  admit(info.size());
  put(info);
}

bool PerfFile::is_standard_output() const {
  struct stat ours {};
  struct stat standard {};
  return is_pipe_ && fstat(file_.get(), &ours) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
         ours.st_dev == standard.st_dev && ours.st_ino == standard.st_ino;
}

bool PerfFile::admit(size_t size) {
  is_full_ = is_full_ || size > settings_.max_size - size_;
  if (is_full_) return false;
  size_ += size;
  if (waiting_.size() + waiting_to_compress_.size() >= flush_size) flush();
  return true;
}

// perf reads trace straight from the file, so only the kernel's records can be compressed.
bool PerfFile::add(std::string_view kernel_record) {
  if (!admit(kernel_record.size())) return false;
  (settings_.compress ? waiting_to_compress_ : waiting_) += kernel_record;
  return true;
}

bool PerfFile::add_trace(std::string_view auxtrace_record) {
  if (!admit(auxtrace_record.size())) return false;
  if (!is_pipe_) trace_positions_.push_back(waiting_.size());
  waiting_ += auxtrace_record;
  return true;
}

bool PerfFile::add_build_id(const std::string& path, const std::string& id) {
  const auto [entry, is_new] = build_ids_.try_emplace(path, id);
  if (is_new && is_pipe_) {
    flush();
    put(perf::build_id_record(path, id));
  }
  return entry->second == id;
}

// Compressed records come first, so that a file that ends early has the mappings for its trace.
void PerfFile::flush() {
  put(deflater_.compressed_records(waiting_to_compress_));
  waiting_to_compress_.clear();
  for (; placed_traces_ < trace_positions_.size(); ++placed_traces_) {
    trace_positions_[placed_traces_] += written_;
  }
  put(waiting_);
  waiting_.clear();
  if (is_pipe_) return;
  file_.write(std::string(perf::header_size, '\0'), settings_.output, written_);
  write_head({});
}

perf::Section PerfFile::records() const {
  const uint64_t start = perf::file_head_size(sizeof(perf_event_attr));
  return {start, written_ - start};
}

void PerfFile::write_head(const perf::FeatureContents& contents) {
  file_.write(perf::file_head(attributes_of(settings_), records().size, contents), settings_.output,
              0);
}

perf::FeatureContents PerfFile::features() const {
  namespace feature = perf::feature;
  FieldWriter command;
  command.add(static_cast<uint32_t>(settings_.command.size()));
  for (const std::string& word : settings_.command) command.string(word);

  perf::FeatureContents all = {
      {feature::arch, string_feature("x86_64")},
      {feature::cpu_count, FieldWriter{}.add(settings_.cpus, settings_.cpus).data},
      {feature::cpu_description,
       string_feature("iptng record: emulated; time is a virtual clock that counts instructions")},
      {feature::cpuid, string_feature("GenuineIntel,6,0,0")},  // No real model, and so no errata.
      {feature::pmu_mappings, FieldWriter{}.add(uint32_t{1}, pmu_type).string("intel_pt").data},
      {feature::command_line, command.data},
  };
  if (settings_.compress) all[feature::compressed] = deflater_.feature();
  if (is_pipe_) return all;

  FieldWriter index;
  index.add(uint64_t{trace_positions_.size()});
  for (const uint64_t position : trace_positions_) {
    index.add(perf::Section{position, perf::auxtrace_size});
  }
  all[feature::auxtrace_index] = std::move(index.data);
  for (const auto& [path, id] : build_ids_) {
    all[feature::build_id] += perf::build_id_record(path, id);
  }
  return all;
}

void PerfFile::finish(std::string_view last_records) {
  flush();
  put(last_records);
  if (!is_pipe_) {
    const perf::FeatureContents contents = features();
    file_.write(perf::file_tail(records(), contents), settings_.output);
    write_head(contents);
  }
  file_.reset();
}

void PerfFile::put(std::string_view bytes) {
  file_.write(bytes, settings_.output);
  written_ += bytes.size();
}

}  // namespace iptng::record
