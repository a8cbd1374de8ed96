#include "iptng/raw_trace.hpp"

#include <algorithm>
#include <filesystem>

namespace iptng::tools {
namespace {

// A list of sections is read whole. This is room for a million lines.
constexpr uint64_t max_list_size = 256 << 20;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// FILE:OFFSET:SIZE:ADDRESS. It is read from the right, because FILE may have colons too.
std::optional<RawTrace::Section> parse_section(std::string_view line) {
  RawTrace::Section section;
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

}  // namespace

RawTrace::RawTrace(const Program& program, const InputSettings& input)
    : trace_({input.raw_trace}), config_(trace_.config(input.recording)) {
  const std::string_view text(reinterpret_cast<const char*>(bytes().data()), bytes().size());
  if (text.starts_with("PERFILE2")) {
    fail("{} is a perf.data file, not a raw trace; give it with -i", input.name());
  }
  trace_.warn_if_unfit(program);
  if (const int status = find_errata(config_); status < 0) {
    program.warn(fmt::format("warning: --cpu selects no errata: {}", error_text(status)));
  }
  for (const std::string& list : input.section_lists) add_sections(list);
}

void RawTrace::add_sections(const std::string& list) {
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
      add_section(*section);
    } catch (const Failure& failure) {
      fail("{}:{}: {}", list, number, failure.what());
    }
  }
}

void RawTrace::add_section(Section section) {
  const uint64_t file_size = InputFile::regular(section.path).size();
  if (section.offset >= file_size) fail_beyond_end(section.path, section.offset, file_size);
  const uint64_t rest = file_size - section.offset;
  section.size = section.size == 0 ? rest : std::min(section.size, rest);

  section.isid = pt_iscache_add_file(cache_.get(), section.path.c_str(), section.offset,
                                     section.size, section.address);
  const int status = section.isid < 0
                         ? section.isid
                         : pt_image_add_cached(image(), cache_.get(), section.isid, nullptr);
  if (status < 0) {
    fail("failed to add {} at {:#x}: {}", section.path, section.address, error_text(status));
  }
  sections_.push_back(std::move(section));
}

const RawTrace::Section* RawTrace::section_at(uint64_t address) const {
  const auto found = std::find_if(sections_.rbegin(), sections_.rend(), [&](const Section& each) {
    return address - each.address < each.size;
  });
  return found == sections_.rend() ? nullptr : &*found;
}

bool RawTrace::has_time() const {
  const PacketDecoder decoder(pt_pkt_alloc_decoder(&config_));
  if (pt_pkt_sync_forward(decoder.get()) < 0) return false;
  pt_packet packet;
  while (pt_pkt_next(decoder.get(), &packet, sizeof packet) >= 0 && packet.type != ppt_psbend) {
    if (packet.type == ppt_tsc) return true;
  }
  return false;
}

}  // namespace iptng::tools
