#include "recorder/block.hpp"

#include <algorithm>

namespace iptng::record {

Block Block::decode(uint64_t address, ByteSpan code) {
  Block block{.begin = address};
  while (block.size < code.size() && block.end.successor == x86::Successor::following) {
    const x86::Instruction instruction = x86::decode(code.subspan(block.size), ptem_64bit);
    if (instruction.size == 0) break;
    block.end = instruction;
    block.size = static_cast<uint16_t>(block.size + instruction.size);
    ++block.count;
  }
  return block;
}

Block& BlockTable::change(uint32_t number) {
  count_ = std::max(count_, number);
  if (number / page_size == pages_.size()) pages_.push_back(std::make_shared<Page>());
  std::shared_ptr<Page>& page = pages_[number / page_size];
  if (page.use_count() > 1) page = std::make_shared<Page>(*page);
  return (*page)[number % page_size];
}

}  // namespace iptng::record
