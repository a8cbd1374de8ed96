#include "perf/settings.hpp"

#include <bit>
#include <charconv>

namespace iptng::perf {
namespace {

PtInfo read_words(Fields& in) {
  std::array<uint64_t, sizeof(PtInfo) / sizeof(uint64_t)> words{};
  for (uint64_t& word : words) word = in.u64();
  return std::bit_cast<PtInfo>(words);
}

bool is_x86(std::string_view arch) {
  return arch.starts_with("x86") || arch == "amd64" ||
         (arch.starts_with('i') && arch.ends_with("86"));
}

std::string tracer_name(Tracer kind) {
  switch (kind) {
    case Tracer::intel_bts: return "Intel BTS";
    case Tracer::arm_coresight: return "Arm CoreSight";
    case Tracer::arm_spe: return "Arm SPE";
    default: return "tracer " + std::to_string(static_cast<uint32_t>(kind));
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
  if (const Tracer kind{in.u32()}; kind != Tracer::intel_pt) {
    refuse("it has no Intel PT trace, but one of " + tracer_name(kind), damage);
  }
  in.u32();
  if (!in.has(PtInfo::required_words * sizeof(uint64_t))) {
    refuse("its Intel PT settings (AUXTRACE_INFO) are cut short", damage);
  }
  const PtInfo words = read_words(in);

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
  set(iptng_perf_has_branches,
      !is_set(pt_config_bit::pass_through) || is_set(pt_config_bit::branches));
  set(iptng_perf_has_return_compression, !is_set(words.no_return_compression_mask));
  set(iptng_perf_has_user, !event->attributes.exclude_user);
  set(iptng_perf_has_kernel, !event->attributes.exclude_kernel);
  set(iptng_perf_has_event_trace, in.u64() != 0);

  set(iptng_perf_lacks_tnt, has(iptng_perf_has_branches) && is_set(pt_config_bit::no_tnt));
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
