// libipt-sb: two files of perf records under any settings, printed and applied to any events.
#include <libipt-sb.h>

#include <array>
#include <memory>

#include "folder.hpp"
#include "support/perf_records.hpp"

namespace iptng::fuzz {
namespace {

struct Settings {
  uint64_t sample_type;
  std::array<pev_sample_type, 2> sample_types;
  uint64_t time_zero;
  uint64_t tsc_offset;
  uint32_t time_mult;
  uint16_t time_shift;
  uint8_t begin;
  uint8_t end;
  uint8_t sample_type_count;
  uint8_t print_flags;
  uint8_t cached;
  int8_t objection;  // What the notifiers answer, if it is negative.
  uint32_t dump_until;
};

constexpr uint64_t kernel_start = uint64_t{1} << 63;

// Four bytes give the type, the flags, the time since the last event, and every address.
pt_event event_of(std::span<const uint8_t, 4> bytes, uint64_t& tsc) {
  pt_event event{};
  std::memset(&event.variant, bytes[3], sizeof event.variant);
  event.type = static_cast<pt_event_type>(bytes[0] % 64);
  event.ip_suppressed = has_bit(bytes[1], 0);
  event.has_tsc = 1;
  event.tsc = tsc = has_bit(bytes[1], 7) ? tsc << (bytes[2] % 64) : tsc + bytes[2];
  return event;
}

void add_file(pt_sb_session* session, const Settings& settings, bool primary, const Bytes& bytes) {
  static const std::string elf = put_file("elf", hex("7f454c46 020101" + std::string(114, '0')));
  const std::string path = put_file(primary ? "primary" : "secondary", bytes);
  const struct {
    uint8_t count;
    std::array<pev_sample_type, 2> types;
  } types{static_cast<uint8_t>(settings.sample_type_count % 3), settings.sample_types};
  Bytes sample_config = bytes_of(types);

  pt_sb_pevent_config config{};
  config.size = sizeof config;
  config.filename = path.c_str();
  config.begin = settings.begin;
  config.end = settings.end;
  config.sysroot = folder().c_str();
  config.vdso_x64 = config.vdso_ia32 = elf.c_str();
  config.tsc_offset = settings.tsc_offset;
  config.sample_type = settings.sample_type;
  config.kernel_start = kernel_start;
  config.time_shift = settings.time_shift;
  config.time_mult = settings.time_mult;
  config.time_zero = settings.time_zero;
  config.primary = primary;
  if (types.count != 0) {
    config.sample_config = reinterpret_cast<pev_sample_config*>(sample_config.data());
  }
  pt_sb_alloc_pevent_decoder(session, &config);
}

FILE* printout() {
  static FILE* const stream =
      fopencookie(nullptr, "w",
                  {nullptr,
                   [](void*, const char*, size_t size) { return static_cast<ssize_t>(size); },
                   {},
                   {}});
  return stream;
}

}  // namespace

std::vector<Bytes> seeds() {
  PerfRecords process;
  process.start(1).at(1, 1).mmap(1, 0x1000, 64, 0, "elf").at(2, 1);
  process.mmap(1, 0x2000, 8, 0, "[vdso]").at(3).mmap(1, 0x1010, 8, 8, "secondary").at(4);
  process.fork(2, 1, 2).at(5).switch_in().at(6, 2).exec(2).at(7).lost().at(8);
  std::vector<Bytes> files = {process.bytes()};
  for (uint32_t type = 0; type < 24; ++type) {
    files.push_back(
        PerfRecords().record(type, 0, {1, 2, 3, 4, 5, 6, 7, 8}).name("elf").at(2).bytes());
  }

  Settings settings{};
  settings.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  settings.time_mult = 1;
  std::vector<Bytes> seeds;
  for (const Bytes& file : files) {
    settings.cached = ++settings.print_flags;
    const Bytes events = hex("00000300 010001ff 00000200 02000200 000009ff");
    seeds.push_back(join({bytes_of(settings), events, file, process.bytes()}));
  }
  return seeds;
}

void check(Input input) {
  const auto settings = input.value<Settings>();
  const Bytes events = input.part();

  const std::unique_ptr<pt_image_section_cache, decltype(&pt_iscache_free)> cache(
      has_bit(settings.cached, 0) ? pt_iscache_alloc(nullptr) : nullptr, pt_iscache_free);
  const std::unique_ptr<pt_sb_session, decltype(&pt_sb_free)> owner(pt_sb_alloc(cache.get()),
                                                                    pt_sb_free);
  pt_sb_session* const session = owner.get();
  int answer = std::min<int>(settings.objection, 0);
  pt_sb_notify_error(
      session, [](int, const char*, uint64_t, void* priv) { return *static_cast<int*>(priv); },
      &answer);
  pt_sb_notify_switch(
      session, [](const pt_sb_context*, void* priv) { return *static_cast<int*>(priv); }, &answer);
  for (const bool primary : {true, false}) add_file(session, settings, primary, input.part());
  pt_sb_init_decoders(session);

  FILE* const stream = settings.print_flags != 0 ? printout() : nullptr;
  pt_sb_dump(session, printout(), settings.print_flags, settings.dump_until);
  pt_image* image = nullptr;
  uint64_t tsc = 0;
  for (auto rest = std::span(events); rest.size() >= 4; rest = rest.subspan(4)) {
    const pt_event event = event_of(rest.first<4>(), tsc);
    pt_sb_event(session, &image, &event, sizeof event, stream, settings.print_flags);
    require(image == nullptr || pt_image_name(image)[0] == 'p', "the image is a living process's");
  }
  pt_sb_dump(session, printout(), settings.print_flags, UINT64_MAX);
}

}  // namespace iptng::fuzz
