#include <algorithm>
#include <climits>
#include <cstring>

#include "handles.hpp"
#include "platform/allocation.hpp"
#include "sideband/file.hpp"
#include "sideband/perf_decoder.hpp"

namespace iptng::compat {
namespace {

using sideband::Abi;

constexpr size_t longest_path = 4095;

// A whole copy of a caller's configuration, or nothing if it is refused.
std::optional<pt_sb_pevent_config> read_pevent_config(const pt_sb_pevent_config* given) {
  // Programs that were built before `sample_config` existed pass the shorter size.
  constexpr size_t short_size = offsetof(pt_sb_pevent_config, sample_config);
  if (given == nullptr || given->size < short_size) return std::nullopt;
  pt_sb_pevent_config config{};
  std::memcpy(&config, given, given->size < sizeof config ? short_size : sizeof config);

  if (config.filename == nullptr || std::max(config.begin, config.end) > LONG_MAX ||
      (config.end != 0 && config.end <= config.begin)) {
    return std::nullopt;
  }
  for (const char* path : {config.sysroot, config.vdso_x64, config.vdso_x32, config.vdso_ia32}) {
    if (path != nullptr && std::strlen(path) > longest_path) return std::nullopt;
  }
  return config;
}

sideband::RecordFormat format_of(const pt_sb_pevent_config& config) {
  sideband::RecordFormat format;
  format.sample_type = config.sample_type;
  if (const pev_sample_config* const table = config.sample_config) {
    format.sample_types.assign(table->stypes, table->stypes + table->nstypes);
  }
  format.clock = {.shift = config.time_shift, .mult = config.time_mult, .zero = config.time_zero};
  format.tsc_offset = static_cast<int64_t>(config.tsc_offset);
  return format;
}

sideband::PerfSettings settings_of(const pt_sb_pevent_config& config) {
  sideband::PerfSettings settings;
  settings.filename = config.filename;
  if (config.sysroot != nullptr) settings.sysroot = config.sysroot;
  if (config.vdso_x64 != nullptr) settings.vdsos[Abi::x64] = config.vdso_x64;
  if (config.vdso_x32 != nullptr) settings.vdsos[Abi::x32] = config.vdso_x32;
  if (config.vdso_ia32 != nullptr) settings.vdsos[Abi::ia32] = config.vdso_ia32;
  settings.kernel_start = config.kernel_start;
  return settings;
}

int add_pevent_decoder(sideband::Session& session, const pt_sb_pevent_config& config) {
  std::vector<uint8_t> bytes;
  const uint64_t end = config.end != 0 ? config.end : UINT64_MAX;
  const int status = sideband::read_file(config.filename, config.begin, end, bytes);
  if (status < 0) return status;
  sideband::PerfDecoder::add_to(session, {std::move(bytes), format_of(config)}, settings_of(config),
                                config.primary != 0);
  return 0;
}

}  // namespace
}  // namespace iptng::compat

int pt_sb_alloc_pevent_decoder(pt_sb_session* session, const pt_sb_pevent_config* config) {
  using namespace iptng::compat;
  if (IPTNG_PEVENT == 0) return -pte_not_supported;  // The build was configured with PEVENT=OFF.
  const std::optional<pt_sb_pevent_config> copy = read_pevent_config(config);
  if (session == nullptr || !copy) return -pte_invalid;
  return iptng::or_nomem([&] { return add_pevent_decoder(*core(session), *copy); });
}
