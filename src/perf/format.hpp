// The numbers and sizes of the perf.data format, for the code that reads it and the code that
// writes it. All fields are little-endian.
//
//     header | the events' ids | the events' attributes | records | feature table | features
//
// The header locates the attributes and the records, and has one bit for each feature that is
// present. A file written to a pipe has only the first two words of the header, and all the rest
// comes as records. record.hpp has the bodies of the kernel's records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace iptng::perf {

inline constexpr std::string_view file_magic = "PERFILE2";
inline constexpr std::string_view big_endian_file_magic = "2ELIFREP";

// The second word of a file is one of these sizes.
inline constexpr size_t pipe_header_size = 16;
inline constexpr size_t short_header_size = 72;  // Without the bitmap of features.
inline constexpr size_t full_header_size = 104;

// A range of the file.
struct Section {
  uint64_t offset = 0;
  uint64_t size = 0;

  [[nodiscard]] uint64_t end() const { return offset + size; }
};
inline constexpr size_t section_size = 16;
static_assert(sizeof(Section) == section_size);

// A feature is a piece of information about the recording as a whole.
namespace feature {
enum : unsigned {
  tracing_data = 1,
  build_id = 2,
  hostname = 3,
  os_release = 4,
  version = 5,
  arch = 6,
  cpu_count = 7,
  cpu_description = 8,
  cpuid = 9,
  total_memory = 10,
  command_line = 11,
  event_descriptions = 12,
  pmu_mappings = 16,
  auxtrace_index = 18,  // A count, then a Section for each AUXTRACE record.
  sample_time = 21,
  directory = 24,
  bpf_programs = 25,
  compressed = 27,
};
}  // namespace feature

enum class RecordType : uint32_t {
  none = 0,
  mmap = 1,
  lost = 2,
  comm = 3,
  exit = 4,
  throttle = 5,
  unthrottle = 6,
  fork = 7,
  sample = 9,
  mmap2 = 10,
  aux = 11,
  itrace_start = 12,
  lost_samples = 13,
  context_switch = 14,
  context_switch_cpu_wide = 15,
  namespaces = 16,
  ksymbol = 17,
  bpf_event = 18,
  cgroup = 19,
  text_poke = 20,
  aux_output_hw_id = 21,

  // The rest come from the recorder, and have no trailer.
  header_attr = 64,
  header_tracing_data = 66,
  header_build_id = 67,
  finished_round = 68,
  id_index = 69,
  auxtrace_info = 70,
  auxtrace = 71,
  auxtrace_error = 72,
  event_update = 78,
  header_feature = 80,
  compressed = 81,
  compressed2 = 83,
};

inline constexpr size_t header_size = 8;     // Of a record: its type, misc bits and size.
inline constexpr size_t auxtrace_size = 48;  // Of an AUXTRACE record. Its trace follows it.
inline constexpr size_t max_build_id_size = 20;

// The misc field of a record's header holds a CpuMode, and flags that depend on the record's type.
enum class CpuMode { unknown, kernel, user, hypervisor, guest_kernel, guest_user };

namespace misc_bit {
inline constexpr uint16_t cpu_mode_mask = 0x7;
inline constexpr uint16_t mmap_data = 0x2000;
inline constexpr uint16_t comm_exec = 0x2000;
inline constexpr uint16_t fork_exec = 0x2000;
inline constexpr uint16_t switch_out = 0x2000;
inline constexpr uint16_t switch_out_preempt = 0x4000;
inline constexpr uint16_t mmap_build_id = 0x4000;
inline constexpr uint16_t build_id_has_size = 0x8000;
}  // namespace misc_bit

// The flags of an AUX record.
namespace aux_flag {
inline constexpr uint64_t truncated = 0x1;
inline constexpr uint64_t overwrite = 0x2;
inline constexpr uint64_t partial = 0x4;
}  // namespace aux_flag

// The bits of perf_event_attr.sample_type.
namespace sample {
// These select fields of both samples and trailers.
inline constexpr uint64_t tid = 1 << 1;
inline constexpr uint64_t time = 1 << 2;
inline constexpr uint64_t id = 1 << 6;
inline constexpr uint64_t cpu = 1 << 7;
inline constexpr uint64_t stream_id = 1 << 9;
inline constexpr uint64_t identifier = 1 << 16;

// Only samples have these fields.
inline constexpr uint64_t ip = 1 << 0;
inline constexpr uint64_t addr = 1 << 3;
inline constexpr uint64_t read = 1 << 4;
inline constexpr uint64_t callchain = 1 << 5;
inline constexpr uint64_t period = 1 << 8;
inline constexpr uint64_t raw = 1 << 10;
inline constexpr uint64_t branch_stack = 1 << 11;
inline constexpr uint64_t regs_user = 1 << 12;
inline constexpr uint64_t stack_user = 1 << 13;
inline constexpr uint64_t weight = 1 << 14;
inline constexpr uint64_t data_src = 1 << 15;
inline constexpr uint64_t transaction = 1 << 17;
inline constexpr uint64_t regs_intr = 1 << 18;
inline constexpr uint64_t phys_addr = 1 << 19;
inline constexpr uint64_t aux = 1 << 20;
inline constexpr uint64_t cgroup = 1 << 21;
inline constexpr uint64_t data_page_size = 1 << 22;
inline constexpr uint64_t code_page_size = 1 << 23;
inline constexpr uint64_t weight_struct = 1 << 24;
}  // namespace sample

// The bits of perf_event_attr.config, for an Intel PT event. Where PtInfo has a mask for a setting,
// a reader goes by that.
namespace pt_config_bit {
inline constexpr uint64_t pass_through = 0x1;  // Without it, `branches` counts as set.
inline constexpr uint64_t cyc = 0x2;
inline constexpr uint64_t mtc = 0x200;
inline constexpr uint64_t tsc = 0x400;
inline constexpr uint64_t no_return_compression = 0x800;
inline constexpr uint64_t branches = 0x2000;
inline constexpr uint64_t no_tnt = uint64_t{1} << 55;
inline constexpr unsigned mtc_period_shift = 14;
inline constexpr uint64_t mtc_period_mask = uint64_t{0xf} << mtc_period_shift;
inline constexpr uint64_t cyc_threshold_mask = uint64_t{0xf} << 19;
inline constexpr unsigned psb_period_shift = 24;
}  // namespace pt_config_bit

// The first field of AUXTRACE_INFO. 32 reserved bits follow it.
enum class Tracer : uint32_t { intel_pt = 1, intel_bts = 2, arm_coresight = 3, arm_spe = 4 };

// Which records say what thread a cpu runs.
enum class SwitchMode { none, tracepoint, task, cpu_wide };

// The words that come next for Intel PT, in order. The masks say where in the event's config a
// setting is. Behind them are the text of the address filters, and a word that says whether the
// processor has Event Trace.
struct PtInfo {
  static constexpr size_t required_words = 10;  // Older recorders write no more.

  uint64_t pmu_type;
  uint64_t time_shift;
  uint64_t time_mult;
  uint64_t time_zero;
  uint64_t time_is_valid;
  uint64_t tsc_mask;
  uint64_t no_return_compression_mask;
  uint64_t switch_mode;
  uint64_t snapshot;
  uint64_t per_cpu;
  uint64_t mtc_mask;
  uint64_t mtc_period_mask;
  uint64_t tsc_ctc_ratio_n;
  uint64_t tsc_ctc_ratio_d;
  uint64_t cyc_mask;
  uint64_t max_non_turbo_ratio;
  uint64_t filter_size;
};

}  // namespace iptng::perf
