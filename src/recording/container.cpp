#include "recording/container.hpp"

#include <algorithm>
#include <bitset>
#include <filesystem>
#include <functional>

#include "recording/record_stream.hpp"

namespace iptng::recording {
namespace {

constexpr const char* recorder_was_killed =
    "the recorder was killed before it finished the file: it has no build ids or cpu model, "
    "and may lack the last trace";

Section read_section(Fields& in) { return {in.u64(), in.u64()}; }

[[noreturn]] void fail_in_header(const File& file) {
  throw Failure("it is cut short: it ends at offset " + std::to_string(file.size()) +
                ", inside its header");
}

void check_magic(const File& file, Fields& in) {
  const std::string_view magic = text_in(in.rest()).substr(0, 8);
  if (file.size() == 0) throw Failure("it is empty");
  if (magic == big_endian_file_magic) {
    throw Failure("it has no Intel PT trace: it is from another architecture, a big-endian one");
  }
  if (magic != file_magic.substr(0, file.size())) {
    throw Failure("it is not a perf.data file: it does not start with PERFILE2");
  }
  in.u64();
}

void read_events(Contents& contents, Section table, uint64_t entry_size) {
  constexpr size_t max_entry_size = 4096;
  const File& file = contents.bytes.file();
  if (entry_size <= section_size || entry_size > max_entry_size) {
    throw Failure("its header is damaged: an event cannot take " + std::to_string(entry_size) +
                  " bytes");
  }
  max_events.check(table.size / entry_size);
  if (!file.has(table.offset, table.size)) fail_in_header(file);
  for (uint64_t done = 0; table.size - done >= entry_size; done += entry_size) {
    const std::vector<uint8_t> entry = file.read(table.offset + done, entry_size);
    Fields in(entry);
    const ByteSpan attributes = in.bytes(entry_size - section_size);
    const Section ids = read_section(in);
    max_event_ids.check(ids.size / sizeof(uint64_t));
    if (!file.has(ids.offset, ids.size)) fail_in_header(file);
    contents.events.add(attributes, file.read(ids.offset, ids.size));
  }
}

// Returns the section that lists the AUXTRACE records.
Section read_features(Contents& contents, uint64_t table, Fields bitmap) {
  const File& file = contents.bytes.file();
  const std::bitset<64> present = bitmap.u64();  // All that we read are among these.
  Section index;
  for (unsigned number = 0; number < present.size(); ++number) {
    if (!present[number]) continue;
    Section section{UINT64_MAX, 0};
    if (file.has(table, section_size)) {
      const std::vector<uint8_t> entry = file.read(table, section_size);
      Fields in(entry);
      section = read_section(in);
    }
    table += section_size;
    if (!file.has(section.offset, section.size)) {
      contents.damage.note("the file is cut short at offset " + std::to_string(file.size()) +
                           ", after its records: build ids or the cpu model may be missing");
      break;
    }
    if (number == feature::auxtrace_index) index = section;
    if (!Features::is_read(number)) continue;
    try {
      max_feature_size.check(section.size);
      if (!contents.features.read(number, file.read(section.offset, section.size), contents.events))
        throw Damaged("feature " + std::to_string(number) + " of the header is damaged");
    } catch (const Damaged& damage) {
      contents.damage.note(damage.what() + (" at offset " + std::to_string(section.offset)));
    }
  }
  return index;
}

void read_file_mode(Contents& contents, Fields& in, uint64_t size_of_header) {
  const File& file = contents.bytes.file();
  if (size_of_header != short_header_size && size_of_header < full_header_size) {
    throw Failure("its header is damaged: it cannot take " + std::to_string(size_of_header) +
                  " bytes");
  }
  const uint64_t entry_size = in.u64();
  const Section events = read_section(in);
  const Section data = read_section(in);
  read_section(in);
  if (!in.ok() || data.offset > file.size()) fail_in_header(file);
  read_events(contents, events, entry_size);

  RecordSource source{.file = file, .records = {data.offset, file.size() - data.offset}};
  if (data.size == 0) {
    contents.damage.note(recorder_was_killed);
  } else if (data.size > source.records.size) {
    contents.damage.note("the file is cut short at offset " + std::to_string(file.size()) + ": " +
                         std::to_string(data.size - source.records.size) +
                         " bytes of records are missing, and so are build ids and the cpu model");
    source.is_known_to_be_cut = true;
  } else {
    source.records = data;
    source.is_whole = true;
    if (size_of_header != short_header_size) {
      // `iptng record` keeps the size of the records up to date, and lists features only at the
      // end.
      const bool has_features = std::ranges::any_of(in.rest(), std::identity());
      if (!has_features && data.end() < file.size()) contents.damage.note(recorder_was_killed);
      source.trace_index = read_features(contents, data.end(), in);
    }
  }
  read_records(source, contents);
}

// The files data.0, data.1 and so on, which the threads of `perf record --threads` write.
void read_thread_files(Contents& contents, const std::string& folder) {
  for (unsigned number = 0;; ++number) {
    const std::string name = "data." + std::to_string(number);
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return;
    File file;
    try {
      file = File::open(path);
    } catch (const Failure& failure) {
      contents.damage.note(name + ": " + failure.what());
      continue;
    }
    contents.sideband.start_file();
    read_records({.file = file, .records = {0, file.size()}, .name = name}, contents);
  }
}

}  // namespace

void read_container(Contents& contents, const std::string& folder) {
  const File& file = contents.bytes.file();
  const std::vector<uint8_t> start = file.read(0, std::min(file.size(), full_header_size));
  Fields in(start);
  check_magic(file, in);
  const uint64_t size_of_header = in.u64();
  if (!in.ok()) fail_in_header(file);

  if (size_of_header == pipe_header_size) {
    contents.properties |= iptng_perf_is_pipe;
    read_records({.file = file, .records = {size_of_header, file.size() - size_of_header}},
                 contents);
  } else {
    read_file_mode(contents, in, size_of_header);
  }
  if (!folder.empty()) {
    contents.properties |= iptng_perf_is_directory;
    read_thread_files(contents, folder);
  }
  contents.sideband.finish();
}

}  // namespace iptng::recording
