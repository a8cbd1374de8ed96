#include "ptxed/code.hpp"

#include <algorithm>

#include "common/trace.hpp"
#include "elf/elf_file.hpp"

namespace iptng::tools::ptxed {
namespace {

std::vector<elf::LoadSegment> read_segments(const std::string& path) {
  // InputFile says why a file cannot be opened.
  if (InputFile::regular(path).size() == 0) fail_beyond_end(path, 0, 0);
  const elf::ElfFile file(path);
  if (const std::string defect = file.defect(); !defect.empty()) {
    fail("failed to load {}: {}", path, defect);
  }
  return file.segments();
}

}  // namespace

Code::Code(const Program& program, const Settings& settings)
    : program_(program), settings_(settings) {
  if (settings.iscache_limit) pt_iscache_set_limit(cache(), *settings.iscache_limit);
}

void Code::load(pt_image* kernel) {
  for (const auto& [kind, text] : settings_.code) {
    switch (kind) {
      case CodeSource::Kind::raw: load_raw(text); break;
      case CodeSource::Kind::elf: load_elf(text, image()); break;
      case CodeSource::Kind::kcore: load_elf(text, kernel); break;
    }
  }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the cache.
int Code::map(pt_image* image, const std::string& path, uint64_t offset, uint64_t size,
              uint64_t address) {
  const int isid = pt_iscache_add_file(cache(), path.c_str(), offset, size, address);
  return isid < 0 ? isid : pt_image_add_cached(image, cache(), isid, nullptr);
}

void Code::load_raw(std::string_view text) {
  const auto [range, base] = Numbered(text);
  if (!base) fail("--raw {}: missing base; the form is file[:from[-to]]:base", text);
  const auto [path, from, to] = parse_file_range(range);
  const uint64_t size = InputFile::regular(path).size();
  if (from >= size) fail_beyond_end(path, from, size);
  if (const int status = map(image(), path, from, to.value_or(size) - from, *base); status < 0) {
    fail("failed to add {} at {:#x}: {}", path, *base, error_text(status));
  }
}

void Code::load_elf(std::string_view text, pt_image* image) {
  const Numbered file(text);
  const std::vector<elf::LoadSegment> segments = read_segments(file.name);
  uint64_t lowest = UINT64_MAX;
  for (const elf::LoadSegment& segment : segments) lowest = std::min(lowest, segment.address);
  const uint64_t bias = file.number.value_or(lowest) - lowest;

  bool mapped = false;
  for (const elf::LoadSegment& segment : segments) {
    if (segment.file_size == 0) continue;
    const std::string place = fmt::format("{}: offset={:#x} size={:#x} vaddr={:#x}", file.name,
                                          segment.offset, segment.file_size, segment.address);
    const int status =
        map(image, file.name, segment.offset, segment.file_size, segment.address + bias);
    if (status < 0) {
      program_.warn(fmt::format("warning: failed to map {}: {}", place, error_text(status)));
      continue;
    }
    mapped = true;
    if (settings_.verbose) fmt::print("{}.\n", place);
  }
  if (!mapped) program_.warn(fmt::format("warning: {} has no code to load", file.name));
}

Fetched Code::fetch(const pt_block& block, uint64_t ip) const {
  Fetched fetched{};
  if (block.truncated && ip == block.end_ip) {
    std::copy_n(block.raw, pt_max_insn_size, fetched.raw.begin());
    fetched.status = block.size;
  } else {
    fetched.status = pt_iscache_read(cache(), fetched.raw.data(), pt_max_insn_size, block.isid, ip);
  }
  return fetched;
}

}  // namespace iptng::tools::ptxed
