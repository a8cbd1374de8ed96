#include "pttc/records.hpp"

#include <linux/perf_event.h>

#include <vector>

#include "pttc/bytes.hpp"
#include "pttc/mistake.hpp"
#include "pttc/text.hpp"

namespace iptng::pttc {
namespace {

// An argument, and how a record holds it.
struct Field {
  enum Kind { u32, u64, padded_u32, text };

  std::string_view name;
  Kind kind;
};
using Fields = std::vector<Field>;

struct RecordForm {
  uint32_t type;
  uint16_t misc;
  Fields fields;
};

struct Sample {
  std::string_view keyword;
  uint64_t bit;
  Fields fields;
};

constexpr Field pid{"pid", Field::u32};
constexpr Field tid{"tid", Field::u32};
constexpr std::string_view mmap_section = "pevent-mmap-section";

const RecordForm& form_of(std::string_view directive) {
  using enum Field::Kind;
  static const Fields mapping{
      pid, tid, {"address", u64}, {"length", u64}, {"offset", u64}, {"file name", text}};
  static const Fields command{pid, tid, {"command name", text}};
  static const Fields task{pid, {"ppid", u32}, tid, {"ptid", u32}, {"time", u64}};
  static const std::map<std::string_view, RecordForm> forms{
      {"pevent-mmap", {PERF_RECORD_MMAP, 0, mapping}},
      {mmap_section, {PERF_RECORD_MMAP, 0, {pid, tid}}},
      {"pevent-comm", {PERF_RECORD_COMM, 0, command}},
      {"pevent-comm.exec", {PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, command}},
      {"pevent-fork", {PERF_RECORD_FORK, 0, task}},
      {"pevent-exit", {PERF_RECORD_EXIT, 0, task}},
      {"pevent-lost", {PERF_RECORD_LOST, 0, {{"id", u64}, {"count", u64}}}},
      {"pevent-lost-samples", {PERF_RECORD_LOST_SAMPLES, 0, {{"count", u64}}}},
      {"pevent-aux", {PERF_RECORD_AUX, 0, {{"offset", u64}, {"size", u64}, {"flag set", u64}}}},
      {"pevent-itrace-start", {PERF_RECORD_ITRACE_START, 0, {pid, tid}}},
      {"pevent-switch.in", {PERF_RECORD_SWITCH, 0, {}}},
      {"pevent-switch.out", {PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, {}}},
      {"pevent-switch-cpu-wide.in", {PERF_RECORD_SWITCH_CPU_WIDE, 0, {pid, tid}}},
      {"pevent-switch-cpu-wide.out",
       {PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT, {pid, tid}}},
  };
  const auto found = forms.find(directive);
  if (found == forms.end()) {
    throw Mistake{reason::unknown_directive, "there is no record '{}'", directive};
  }
  return found->second;
}

// In the order of a directive's arguments.
const std::vector<Sample>& samples() {
  using enum Field::Kind;
  static const std::vector<Sample> all{
      {"tid", PERF_SAMPLE_TID, {{"pid sample", u32}, {"tid sample", u32}}},
      {"time", PERF_SAMPLE_TIME, {{"time sample", u64}}},
      {"id", PERF_SAMPLE_ID, {{"id sample", u64}}},
      {"cpu", PERF_SAMPLE_CPU, {{"cpu sample", padded_u32}}},
      {"stream", PERF_SAMPLE_STREAM_ID, {{"stream sample", u64}}},
      {"identifier", PERF_SAMPLE_IDENTIFIER, {{"identifier sample", u64}}},
  };
  return all;
}

// With at least one NUL, and a multiple of eight bytes long.
std::string padded(std::string_view text) {
  return std::string{text}.append(8 - text.size() % 8, '\0');
}

std::string read_fields(const Fields& fields, Arguments& in) {
  std::string bytes;
  for (const auto& [name, kind] : fields) {
    in.next(name);
    switch (kind) {
      case Field::u32: append(bytes, in.number<uint32_t>(name), 4); break;
      case Field::u64: append(bytes, in.number(name), 8); break;
      case Field::padded_u32: append(bytes, in.number<uint32_t>(name), 8); break;
      case Field::text: bytes += padded(in.name(name)); break;
    }
  }
  return bytes;
}

std::string read_samples(uint64_t type, Arguments& in) {
  std::map<uint64_t, std::string> values;
  uint64_t unknown = type;
  for (const Sample& sample : samples()) {
    if (type & sample.bit) values[sample.bit] = read_fields(sample.fields, in);
    unknown &= ~sample.bit;
  }
  if (unknown != 0) throw Mistake{reason::library, "no record has the samples {:#x}", unknown};

  // The kernel puts the stream before the cpu.
  return values[PERF_SAMPLE_TID] + values[PERF_SAMPLE_TIME] + values[PERF_SAMPLE_ID] +
         values[PERF_SAMPLE_STREAM_ID] + values[PERF_SAMPLE_CPU] + values[PERF_SAMPLE_IDENTIFIER];
}

// What follows the pid and tid in the MMAP of a section.
std::string section_mapping(std::string_view name, const RecordContext& context) {
  const auto& sections = context.layout.sections;
  const auto found = find_name(sections, name);
  if (found == sections.end()) throw Mistake{reason::no_label, "there is no section '{}'", name};

  std::string bytes;
  append(bytes, found->second.vstart, 8);
  append(bytes, found->second.length, 8);
  append(bytes, found->second.start - context.layout.origin, 8);
  return bytes + padded(context.image_name);
}

}  // namespace

uint64_t read_sample_type(Arguments& arguments) {
  uint64_t type = 0;
  do {
    const std::string word = lower(arguments.token());
    const auto sample = std::ranges::find(samples(), word, &Sample::keyword);
    type |= sample != samples().end() ? sample->bit : Arguments::to_number(word, "sample type");
  } while (arguments.accept(","));
  return type;
}

std::string make_record(std::string_view directive, Arguments& arguments,
                        const RecordContext& context) {
  const RecordForm& form = form_of(directive);
  const std::string mapping =
      directive == mmap_section ? section_mapping(arguments.name("section"), context) : "";
  std::string body = read_fields(form.fields, arguments) + mapping;
  body += read_samples(context.sample_type, arguments);

  const size_t size = sizeof(perf_event_header) + body.size();
  if (size > UINT16_MAX)
    throw Mistake{reason::library, "a record has {} bytes at most", UINT16_MAX};
  std::string record;
  append(record, form.type, 4);
  append(record, form.misc, 2);
  append(record, size, 2);
  return record + body;
}

}  // namespace iptng::pttc
