#include "perf/features.hpp"

#include <charconv>

#include "perf/failure.hpp"
#include "perf/parse.hpp"

namespace iptng::perf {
namespace {

// Moves `text` behind the first `mark`, or to its end.
void skip_past(std::string_view& text, std::string_view mark) {
  const size_t at = text.find(mark);
  text.remove_prefix(at == std::string_view::npos ? text.size() : at + mark.size());
}

// Tracepoints are described in text, as in /sys/kernel/tracing/events/*/*/format.
std::optional<Features::SchedSwitch> find_sched_switch(ByteSpan content) {
  std::string_view text(reinterpret_cast<const char*>(content.data()), content.size());
  const auto read = [&](auto& number) {
    return std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{};
  };
  Features::SchedSwitch format{};
  skip_past(text, "name: sched_switch\nID: ");
  if (!read(format.id)) return std::nullopt;
  skip_past(text, " next_pid;");
  skip_past(text, "offset:");
  if (!read(format.next_pid_offset)) return std::nullopt;
  return format;
}

void read_event_names(Fields& in, Events& events) {
  const uint32_t count = in.u32();
  const uint32_t attributes_size = in.u32();
  for (size_t index = 0; index < count && in.ok(); ++index) {
    in.bytes(attributes_size);
    const uint32_t id_count = in.u32();
    const std::string_view name = in.string();
    in.bytes(id_count, sizeof(uint64_t));
    if (index < events.all().size()) events.all()[index].rename(name);
  }
}

std::string read_command_line(Fields& in) {
  std::string text;
  for (uint32_t left = in.u32(); left != 0 && in.ok(); --left) text.append(in.string()).append(" ");
  return text;
}

}  // namespace

std::string hex_of(ByteSpan bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const size_t byte : bytes) text += {digits[byte >> 4], digits[byte & 15]};
  return text;
}

bool Features::is_read(uint64_t number) {
  return number == feature::tracing_data || number == feature::build_id ||
         number == feature::os_release || number == feature::arch || number == feature::cpuid ||
         number == feature::event_descriptions || number == feature::cpu_count ||
         number == feature::sample_time || number == feature::bpf_programs ||
         number == feature::hostname || number == feature::version ||
         number == feature::cpu_description || number == feature::total_memory ||
         number == feature::command_line;
}

bool Features::read(uint64_t number, ByteSpan content, Events& events) {
  Fields in(content);
  switch (number) {
    case feature::tracing_data: sched_switch = find_sched_switch(content); break;
    case feature::bpf_programs: return bpf.read(content);
    case feature::os_release: os_release = in.string(); break;
    case feature::arch: arch = in.string(); break;
    case feature::cpuid: cpuid = in.string(); break;
    case feature::event_descriptions: read_event_names(in, events); break;
    // Decoding needs neither of these two, so one that is too short counts as absent.
    case feature::cpu_count:
      if (in.has(2 * sizeof(uint32_t))) {
        cpu_count = in.u32();
        online_cpu_count = in.u32();
      }
      break;
    case feature::sample_time:
      if (in.has(2 * sizeof(uint64_t))) {
        first_sample_time = in.u64();
        last_sample_time = in.u64();
      }
      break;
    // These are only shown, so damage to them is none of the recording.
    case feature::hostname: hostname = in.string(); return true;
    case feature::version: perf_version = in.string(); return true;
    case feature::cpu_description: cpu_description = in.string(); return true;
    case feature::total_memory: total_memory = in.u64(); return true;
    case feature::command_line: command_line = read_command_line(in); return true;
    case feature::build_id:
      while (const auto header = parse_header(in.rest())) {
        const ByteSpan entry = in.bytes(header->size);
        if (entry.size() < header_size) return false;
        if (!read_build_id(*header, entry.subspan(header_size))) return false;
      }
      break;
    default: break;
  }
  return in.ok();
}

bool Features::read_build_id(const Header& header, ByteSpan body) {
  Fields in(body);
  in.s32();  // The process that runs the machine.
  ByteSpan id = in.bytes(max_build_id_size);
  const size_t size = in.u32() & 0xff;
  std::string_view name = text_in(in.rest());
  if (!in.ok()) return false;
  if (header.from_guest()) return true;

  if ((header.misc & misc_bit::build_id_has_size) != 0) id = id.first(std::min(size, id.size()));
  if (header.cpu_mode() == CpuMode::kernel && name.find("vmlinux") != std::string_view::npos) {
    vmlinux = name;
    name = kernel_name;
  }
  max_binaries.check(build_ids.size() + 1);
  max_name_bytes.check(name_bytes_ += name.size());
  build_ids[std::string(name)] = hex_of(id);
  return true;
}

std::string Features::build_id_of(std::string_view name) const {
  const auto found = build_ids.find(name);
  return found != build_ids.end() ? found->second : "";
}

}  // namespace iptng::perf
