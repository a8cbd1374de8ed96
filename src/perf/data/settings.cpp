#include "perf/data/settings.hpp"

#include <bit>
#include <charconv>

namespace iptng::perf {
namespace {

constexpr uint32_t intel_pt_kind = 1;

// The words of AUXTRACE_INFO, in order. The masks say where in the event's config a setting is.
struct Words {
  uint64_t pmu_type, time_shift, time_mult, time_zero, time_is_valid;
  uint64_t tsc_mask, no_return_compression_mask, switch_mode, snapshot, per_cpu;
  uint64_t mtc_mask, mtc_period_mask, tsc_ctc_ratio_n, tsc_ctc_ratio_d, cyc_mask;
  uint64_t max_non_turbo_ratio, filter_size;
};
constexpr size_t required_words = 10;

// Bits of the config that have no mask there.
constexpr uint64_t pass_through_bit = 1;
constexpr uint64_t branch_bit = 1 << 13;
constexpr uint64_t no_tnt_bit = uint64_t{1} << 55;

Words read_words(Fields& in) {
  std::array<uint64_t, sizeof(Words) / sizeof(uint64_t)> words{};
  for (uint64_t& word : words) word = in.u64();
  return std::bit_cast<Words>(words);
}

bool is_x86(std::string_view arch) {
  return arch.starts_with("x86") || arch == "amd64" ||
         (arch.starts_with('i') && arch.ends_with("86"));
}

std::string tracer_name(uint32_t kind) {
  switch (kind) {
    case 2: return "Intel BTS";
    case 3: return "Arm CoreSight";
    case 4: return "Arm SPE";
    default: return "tracer " + std::to_string(kind);
  }
}

[[noreturn]] void refuse(std::string reason, const Damage& damage) {
  for (const std::string& note : damage.notes()) reason += "; " + note;
  throw Failure(reason);
}

// From text like "GenuineIntel,6,85,4".
pt_cpu parse_cpu(std::string_view text) {
  constexpr std::string_view vendor = "GenuineIntel";
  if (!text.starts_with(vendor)) return {};
  pt_cpu cpu{pcv_intel, 0, 0, 0};
  const char* at = text.data() + vendor.size();
  const char* const end = text.data() + text.size();
  const auto read = [&](auto& number) {
    if (at != end) at = std::from_chars(at + 1, end, number).ptr;
  };
  read(cpu.family);
  read(cpu.model);
  read(cpu.stepping);
  return cpu;
}

}  // namespace

Settings::Settings(ByteSpan info, const Events& events, const Features& features, Damage& damage)
    : cpu(parse_cpu(features.cpuid)) {
  if (!features.arch.empty() && !is_x86(features.arch)) {
    refuse("it has no Intel PT trace: it is from another architecture, " + features.arch, damage);
  }
  if (info.empty()) {
    refuse("it has no Intel PT trace (record one with perf record -e intel_pt//)", damage);
  }
  Fields in(info);
  if (const uint32_t kind = in.u32(); kind != intel_pt_kind) {
    refuse("it has no Intel PT trace, but one of " + tracer_name(kind), damage);
  }
  in.u32();
  if (!in.has(required_words * sizeof(uint64_t))) {
    refuse("its Intel PT settings (AUXTRACE_INFO) are cut short", damage);
  }
  const Words words = read_words(in);

  bool all_have_time = true;
  if (words.snapshot != 0) mode = iptng_perf_snapshot_mode;
  for (const Event& other : events.all()) {
    if (event == nullptr && other.attributes.type == words.pmu_type) event = &other;
    if (other.attributes.samples_trace) mode = iptng_perf_sample_mode;
    all_have_time = all_have_time && (other.sample_type & sample::time) != 0;
  }
  if (event == nullptr) refuse("it has settings for Intel PT, but no such event", damage);

  const bool clock_is_valid = words.time_is_valid != 0 && words.time_shift < 64 &&
                              words.time_mult != 0 && words.time_mult <= UINT32_MAX;
  if (clock_is_valid) {
    clock = {static_cast<uint16_t>(words.time_shift), static_cast<uint32_t>(words.time_mult),
             words.time_zero};
  } else if (words.time_is_valid != 0) {
    damage.note("the conversion of times is damaged, so time is ignored");
  }

  filter_text = text_in(in.bytes(words.filter_size));
  if (words.filter_size != 0) in.bytes(8 - words.filter_size % 8);
  if (auto parsed = parse_filters(filter_text)) {
    filters = std::move(*parsed);
  } else {
    damage.note("the address filters are malformed or more than " +
                std::to_string(max_filters.most) + ", and are ignored");
  }

  const uint64_t config = event->attributes.config;
  const auto is_set = [&](uint64_t mask) { return (config & mask) != 0; };
  const auto set = [&](iptng_perf_property property, bool on) { properties |= on ? property : 0; };
  set(iptng_perf_is_per_cpu, words.per_cpu != 0);
  set(iptng_perf_is_timed, is_set(words.tsc_mask) && clock_is_valid && all_have_time);
  set(iptng_perf_has_tsc, is_set(words.tsc_mask));
  set(iptng_perf_has_mtc, is_set(words.mtc_mask));
  set(iptng_perf_has_cyc, is_set(words.cyc_mask));
  set(iptng_perf_has_branches, !is_set(pass_through_bit) || is_set(branch_bit));
  set(iptng_perf_has_return_compression, !is_set(words.no_return_compression_mask));
  set(iptng_perf_has_user, !event->attributes.exclude_user);
  set(iptng_perf_has_kernel, !event->attributes.exclude_kernel);
  set(iptng_perf_has_event_trace, in.u64() != 0);

  lacks_tnt = has(iptng_perf_has_branches) && is_set(no_tnt_bit);
  switch_mode = static_cast<SwitchMode>(std::min<uint64_t>(words.switch_mode, 3));
  if (words.mtc_period_mask != 0) {
    mtc_period = (config & words.mtc_period_mask) >> std::countr_zero(words.mtc_period_mask) & 15;
  }
  tsc_ctc_ratio_n = static_cast<uint32_t>(words.tsc_ctc_ratio_n);
  tsc_ctc_ratio_d = static_cast<uint32_t>(words.tsc_ctc_ratio_d);
  max_non_turbo_ratio = static_cast<uint32_t>(words.max_non_turbo_ratio);
  if (max_non_turbo_ratio == 0 && clock_is_valid) {
    constexpr uint64_t second = 1'000'000'000;
    constexpr uint64_t bus_clock = 100'000'000;
    max_non_turbo_ratio =
        static_cast<uint32_t>((clock.ticks_in(second) + bus_clock / 2) / bus_clock);
  }
}

}  // namespace iptng::perf
