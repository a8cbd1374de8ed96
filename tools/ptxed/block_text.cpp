#include "ptxed/block_text.hpp"

#include <algorithm>

#include "common/trace.hpp"
#include "x86/instruction.hpp"

namespace iptng::tools::ptxed {
namespace {

// What a node of a hash table and the allocator take, beside the text.
constexpr size_t entry_size = 128;

std::string bytes_column(std::span<const uint8_t> bytes) {
  std::string column(size_t{3} * pt_max_insn_size, ' ');
  put_bytes(column.data(), bytes, " ");
  return column;
}

}  // namespace

const BlockText& BlockTexts::make(const pt_block& block) {
  if (used_ > budget) {
    blocks_.clear();
    instructions_.clear();
    used_ = 0;
  }
  BlockText text{.lines = {}, .last_ip = block.end_ip, .findings = {}};
  if (!settings_.quiet) walk(block, text);
  if (settings_.check) text.findings = check_block(block, code_);
  if (block.truncated) return unkept_ = std::move(text);

  used_ += text.lines.capacity() + entry_size * (1 + text.findings.size());
  return blocks_.emplace(Key(block), std::move(text)).first->second;
}

// Lengths come from the decoder's own x86 module, so an instruction that the disassembler does not
// know costs only its own text.
void BlockTexts::walk(const pt_block& block, BlockText& text) {
  text.lines.reserve(size_t{block.ninsn} * (settings_.no_inst ? 17 : 48));
  uint64_t ip = block.ip;
  for (unsigned count = 0; count < block.ninsn; ++count) {
    text.last_ip = ip;
    std::array<char, 16> address{};
    text.lines.append(address.data(), put_hex<16>(address.data(), ip));

    const Fetched fetched = code_.fetch(block, ip);
    if (fetched.status < 0) {
      text.lines += fmt::format(" [fetch error: {}]\n", error_text(fetched.status));
      return;
    }
    const x86::Instruction instruction = x86::decode(fetched.bytes(), block.mode);
    if (instruction.size == 0) {  // The file has changed under the decoder.
      text.lines += disassembly(ip, fetched.bytes(), block.mode) + '\n';
      return;
    }
    if (!settings_.no_inst) {
      text.lines += disassembly(ip, fetched.bytes().first(instruction.size), block.mode);
    }
    text.lines += '\n';
    ip = instruction.target(ip);
  }
}

const std::string& BlockTexts::disassembly(uint64_t ip, std::span<const uint8_t> bytes,
                                           pt_exec_mode mode) {
  Disassembly wanted{.raw = {}, .mode = mode, .text = {}};
  std::copy(bytes.begin(), bytes.end(), wanted.raw.begin());
  for (auto [known, end] = instructions_.equal_range(ip); known != end; ++known) {
    if (known->second.raw == wanted.raw && known->second.mode == mode) return known->second.text;
  }

  const Disassembled decoded(bytes, mode);
  if (settings_.raw_insn || decoded.rejected()) wanted.text = bytes_column(bytes);
  wanted.text += decoded.rejected() ? " [xed decode error: " + decoded.error() + "]"
                                    : "  " + formatter_.text(decoded, ip);
  used_ += wanted.text.capacity() + entry_size;
  return instructions_.emplace(ip, std::move(wanted))->second.text;
}

}  // namespace iptng::tools::ptxed
