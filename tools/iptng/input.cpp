#include "iptng/input.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "common/trace.hpp"
#include "recording/psb_index.hpp"

namespace iptng::tools {
namespace {

using Section = recording::RawInput::Section;

// A list of sections is read whole. This is room for a million lines.
constexpr uint64_t max_list_size = 256 << 20;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// FILE:OFFSET:SIZE:ADDRESS. It is read from the right, because FILE may have colons too.
std::optional<Section> parse_section(std::string_view line) {
  Section section;
  for (uint64_t* const field : {&section.address, &section.size, &section.offset}) {
    const size_t colon = line.rfind(':');
    if (colon == std::string_view::npos) return std::nullopt;
    const auto number = parse_number(trimmed(line.substr(colon + 1)));
    if (!number) return std::nullopt;
    *field = *number;
    line = line.substr(0, colon);
  }
  section.path = trimmed(line);
  return section.path.empty() ? std::nullopt : std::optional(section);
}

void cut_to_file(Section& section) {
  const uint64_t file_size = InputFile::regular(section.path).size();
  if (section.offset >= file_size) fail_beyond_end(section.path, section.offset, file_size);
  const uint64_t rest = file_size - section.offset;
  section.size = section.size == 0 ? rest : std::min(section.size, rest);
}

void add_sections(const std::string& list, std::vector<Section>& sections) {
  InputFile file(list);
  const auto content = file.load(max_list_size + 1);
  if (content.size() > max_list_size) {
    fail("{} is longer than the {} MiB that a list of sections may be", list, max_list_size >> 20);
  }
  std::string_view text(reinterpret_cast<const char*>(content.data()), content.size());
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    fail("{} is in UTF-16; save it as UTF-8", list);
  }
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);

  const std::filesystem::path folder = std::filesystem::path(list).parent_path();
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t length = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trimmed(text.substr(0, length));
    const size_t ending = text.substr(length).starts_with("\r\n") ? 2 : 1;
    text.remove_prefix(std::min(length + ending, text.size()));
    if (line.empty() || line.starts_with('#')) continue;

    auto section = parse_section(line);
    if (!section) fail("{}:{}: expected FILE:OFFSET:SIZE:ADDRESS", list, number);
    section->path = folder / section->path;
    try {
      cut_to_file(*section);
    } catch (const Failure& failure) {
      fail("{}:{}: {}", list, number, failure.what());
    }
    sections.push_back(std::move(*section));
  }
}

std::unique_ptr<recording::Recording> open_raw_trace(const Program& program,
                                                     const InputSettings& input) {
  recording::RawInput raw{
      File::from_descriptor(InputFile(input.raw_trace).descriptor()), input.recording, {}};
  if (raw.file.size() == 0) fail_beyond_end(input.name(), 0, 0);
  const auto start = raw.file.read(0, std::min<uint64_t>(raw.file.size(), perf::file_magic.size()));
  if (perf::text_in(start) == perf::file_magic) {
    fail("{} is a perf.data file, not a raw trace; give it with -i", input.name());
  }
  if (const int status = find_errata(raw.config); status < 0) {
    program.warn(fmt::format("warning: --cpu selects no errata: {}", error_text(status)));
  }
  for (const std::string& list : input.section_lists) add_sections(list, raw.sections);
  auto recording = std::make_unique<recording::Recording>(std::move(raw));
  if (!recording::PsbIndex(recording->contents.queues, recording->queues().front()).from(0)) {
    warn_of_no_psb(program, input.name());
  }
  return recording;
}

}  // namespace

void check_perf_input(const InputSettings& input) {
  // A misspelt folder would only show as code that is missing.
  for (const auto& [option, path] :
       {std::pair("--symfs", input.symfs), std::pair("--buildid-dir", input.build_id_dir)}) {
    if (std::error_code ignored; !path.empty() && !std::filesystem::is_directory(path, ignored)) {
      fail("{} {}: no such directory", option, path);
    }
  }
  if (input.file == "-" && isatty(STDIN_FILENO) != 0) {
    fail("-i - needs a pipe or a file, not a terminal");
  }
}

std::unique_ptr<recording::Recording> open_recording(const Program& program,
                                                     const InputSettings& input) {
  if (input.is_raw()) return open_raw_trace(program, input);
  check_perf_input(input);
  try {
    using recording::PerfInput;
    return std::make_unique<recording::Recording>(
        input.opened_path() == "-"
            ? PerfInput{File::from_descriptor(STDIN_FILENO, perf::file_magic)}
            : PerfInput::open(input.opened_path()),
        input.folders());
  } catch (const iptng::Failure& failure) {
    fail("{}: {}", input.name(), failure.what());
  }
}

std::vector<std::string> files_of(const InputSettings& input,
                                  const recording::Recording& recording) {
  std::vector<std::string> files = input.section_lists;
  files.push_back(input.path());
  files.push_back(recording.binaries.kallsyms());
  for (size_t index = 0; index < recording.binaries.size(); ++index) {
    const std::string name = recording.binaries[index].name;
    files.push_back(input.is_raw() || input.symfs.empty() ? name : input.symfs + '/' + name);
  }
  std::error_code error;
  for (std::filesystem::directory_iterator file(input.path(), error);
       !error && file != decltype(file)(); file.increment(error)) {
    if (file->path().stem() == "data") files.push_back(file->path());
  }
  return files;
}

}  // namespace iptng::tools
