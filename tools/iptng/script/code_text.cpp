#include "iptng/script/code_text.hpp"

#include <fmt/format.h>

#include "analysis/text.hpp"
#include "x86/instruction.hpp"

namespace iptng::tools::script {

std::string_view CodeText::disassembly(std::span<const uint8_t> bytes, uint64_t address) {
  Known& known = known_.at(locator_.place(address), [] { return Known{}; });
  if (known.address != address || !std::ranges::equal(known.bytes, bytes)) {
    known = {
        address, {bytes.begin(), bytes.end()}, formatter_.text(bytes, mode_at(address), address)};
  }
  return known.text;
}

pt_exec_mode CodeText::mode_at(uint64_t address) {
  const analysis::Dso* const dso = locator_.place(address).dso;
  const auto [known, is_new] = modes_.try_emplace(dso, ptem_64bit);
  if (is_new && dso != nullptr && dso->binary && dso->binary->is_32_bit())
    known->second = ptem_32bit;
  return known->second;
}

std::string_view CodeText::path_to(const Line& line, bool shows_sizes) {
  std::span<const TakenBranch> branches = *line.last_branches;
  if (branches.empty()) return {};
  branches = branches.first(std::min(branches.size(), size_t{style_.max_blocks} + 1));
  space_ = line.view.space;
  shows_sizes_ = shows_sizes;
  label_ = nullptr;
  text_ = "\n";

  add_block(branches.back().from, branches.back());
  for (size_t index = branches.size() - 1; index-- != 0;)
    add_block(branches[index + 1].to, branches[index]);
  const TakenBranch& newest = branches.front();
  if (newest.from != line.ip && (newest.flags & flag::abort) == 0) add_end(newest.to, line.ip);
  return text_;
}

ByteSpan CodeText::block(uint64_t first, uint64_t last) {
  if (first == 0 || last == 0 || last - first >= max_block_size) return {};
  const recording::CodeRegion region = locator_.dsos().recording().code.at(space_, first);
  return region.bytes != nullptr && region.contains(last) ? region.from(first) : ByteSpan();
}

void CodeText::add_block(uint64_t first, const TakenBranch& last) {
  const ByteSpan code = block(first, last.from);
  if (code.empty()) return;
  for (uint64_t address = first; address <= last.from;) {
    const ByteSpan rest = code.subspan(address - first);
    const uint8_t size = x86::decode(rest, mode_at(address)).size;
    if (size == 0) break;
    add_label(address);
    add_instruction(address, rest.first(size), address == last.from ? &last : nullptr);
    if (address == last.from) return;
    address += size;
  }
  text_ += "\tmismatch of LBR data and executable\n";
}

// As in perf, it ends at any branch, even one that was not taken.
void CodeText::add_end(uint64_t first, uint64_t ip) {
  ByteSpan code = block(first, ip);
  if (code.empty()) code = block(first = ip, ip);
  if (code.empty()) return;
  add_label(first);
  for (uint64_t address = first; address <= ip;) {
    const ByteSpan rest = code.subspan(address - first);
    const x86::Instruction instruction = x86::decode(rest, mode_at(address));
    if (instruction.size == 0) return;
    add_instruction(address, rest.first(instruction.size));
    if (instruction.successor != x86::Successor::following && address != ip) {
      text_ += "\t... not reaching sample ...\n";
      return;
    }
    address += instruction.size;
  }
}

void CodeText::add_label(uint64_t address) {
  const analysis::Place place = locator_.place(address);
  const symbols::Symbol* const symbol = locator_.perfs_symbol(place);
  if (symbol == nullptr || std::exchange(label_, symbol) == symbol) return;
  text_ += '\t' + analysis::printable(style_.name_of(*symbol));
  if (place.offset != symbol->start) text_ += fmt::format("+{}", place.offset - symbol->start);
  text_ += ":\n";
}

void CodeText::add_instruction(uint64_t address, ByteSpan bytes, const TakenBranch* branch) {
  const auto out = std::back_inserter(text_);
  const std::string words = style_.disassembles
                                ? std::string(disassembly(bytes, address))
                                : fmt::format("insn: {:02x} ", fmt::join(bytes, " "));
  const std::string size = shows_sizes_ ? fmt::format("ilen: {}", bytes.size()) : "";
  const std::string_view tab = shows_sizes_ ? "\t" : "";
  if (branch == nullptr) {
    fmt::format_to(out, "\t{:016x}\t{}{}{}\n", address, words, tab, size);
  } else {
    fmt::format_to(out, "\t{:016x}\t{:30}\t{}{}#{}{}\n", address, words, size, tab,
                   (branch->flags & flag::in_transaction) != 0 ? " INTX" : "",
                   (branch->flags & flag::abort) != 0 ? " ABORT" : "");
  }
}

}  // namespace iptng::tools::script
