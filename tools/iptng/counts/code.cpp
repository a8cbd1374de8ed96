#include "iptng/counts/code.hpp"

#include "iptng/counts/fingerprint.hpp"

namespace iptng::tools::counts {

Code::Code(const BinaryCounts& counts, const std::string& path, const InputSettings& input)
    : counts_(counts),
      binary_({counts.is_kernel ? "" : path, counts.name, input.symfs, build_id_cache(input)}) {
  if (counts.is_kernel) kernel_ = symbols::read_kallsyms(path);
}

x86::Instruction Code::decode(uint64_t offset, pt_exec_mode mode) {
  constexpr uint64_t chunk_size = 64 << 10;
  const uint64_t inside = offset % chunk_size;
  if (chunk_start_ != offset - inside) {
    chunk_start_ = offset - inside;
    chunk_ = binary_.bytes(*chunk_start_, chunk_size + pt_max_insn_size);
  }
  return inside < chunk_.size() ? x86::decode(std::span(chunk_).subspan(inside), mode)
                                : x86::Instruction{};
}

FoundCode::FoundCode(const Counts& counts, const InputSettings& input) : input_(input) {
  for (const auto& [id, binary] : counts.binaries) paths_.emplace_back(&binary, find(id, binary));
}

std::string FoundCode::find(const BinaryId& id, const BinaryCounts& binary) {
  if (id.content.size() < 2) return {};
  const std::string in_cache = fmt::format("{}/.build-id/{}/{}/elf", build_id_cache(input_),
                                           id.content.substr(0, 2), id.content.substr(2));
  std::string complaint;
  for (const std::string& path :
       {input_.symfs + binary.name, input_.symfs + binary.path, binary.path, in_cache}) {
    const std::string content = identify_file(path);
    if (content == id.content) return path;
    if (content.empty() || !complaint.empty()) continue;
    complaint = fmt::format("{} has changed since it was counted: its id was {}, and is {}", path,
                            id.content, content);
  }
  if (complaint.empty())
    complaint = fmt::format("{} is not found (id {})", binary.name, id.content);
  complaints_.push_back(std::move(complaint));
  return {};
}

}  // namespace iptng::tools::counts
