#include "recorder/address_space.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace iptng::record {
namespace {

// A function that crosses the end of a window has two symbols, so windows are large.
constexpr uint64_t window_size = 64 << 10;

}  // namespace

AddressSpace AddressSpace::forked(uint32_t pid) const {
  AddressSpace child(pid, *generated_);
  child.view_ = view_;
  child.files_ = files_;
  child.blocks_ = blocks_;
  child.generated_blocks_ = generated_blocks_;
  return child;
}

void AddressSpace::map(const Mapping& mapping, std::shared_ptr<const CodeFile> file) {
  const uint64_t end = mapping.address + mapping.size;
  displace(mapping.address, end);
  view_.place({mapping.address, end, {std::move(file), nullptr, mapping.offset - mapping.address}});
  files_.place({mapping.address, end, true});
}

void AddressSpace::unmap(uint64_t start, uint64_t end) {
  displace(start, end);
  view_.erase(start, end);
  files_.erase(start, end);
}

void AddressSpace::describe(uint32_t number, uint64_t address, ByteSpan code,
                            const Announce& announce) {
  if (blocks_.has(number)) generated_blocks_.erase({blocks_[number].begin, number});
  Block block = Block::decode(address, code);
  if (const Region* const region = view_.find(address); region != nullptr && region->value.file) {
    const Source& source = region->value;
    if (source.file->triggers.contains(address + source.bias)) block.flag = Block::Flag::trigger;
  }
  if (bring_into_view(address, code, announce)) {
    generated_blocks_[{address, number}].assign(code.begin(), code.end());
  }
  blocks_.change(number) = block;
}

void AddressSpace::restore(uint32_t number, const Announce& announce) {
  const uint64_t address = blocks_[number].begin;
  bring_into_view(address, generated_blocks_.at({address, number}), announce);
  blocks_.change(number).flag = Block::Flag::none;
}

// Returns whether any of the code is in a window.
bool AddressSpace::bring_into_view(uint64_t address, ByteSpan code, const Announce& announce) {
  const uint64_t end = address + code.size();
  bool is_generated = false;
  for (uint64_t at = address; at < end;) {
    const auto part_in = [&](const Region& region) {
      return code.subspan(at - address, std::min(end, region.end + instruction_overhang) - at);
    };
    const auto agrees = [&](const Region& region) {
      const auto& [file, window, bias] = region.value;
      return file ? file->holds(at + bias, part_in(region)) : window->admits(at, part_in(region));
    };
    const Region* region = view_.find(at);
    if (region == nullptr || !agrees(*region)) region = &add_window(at, end, announce);
    if (const auto& window = region->value.window) {
      generated_->fill(*window, at, part_in(*region));
      names_.name(*window, at);
      is_generated = true;
    }
    at = region->end;
  }
  return is_generated;
}

// A window hides as little of a file as it can, since the file has the symbols and lines.
const AddressSpace::Region& AddressSpace::add_window(uint64_t address, uint64_t code_end,
                                                     const Announce& announce) {
  uint64_t start = address;
  uint64_t end = code_end;
  if (files_.find(address) == nullptr) {
    start = address - address % window_size;
    end = start + window_size;
    for (const auto* file = files_.next(start); file != nullptr && file->start < end;
         file = files_.next(file->end)) {
      if (file->start < address) start = file->end;
      if (file->start > address) end = file->start;
    }
  }
  displace(start, end);
  const auto window = generated_->add_window(start, end);
  announce({start, end - start, window->offset, PROT_READ | PROT_EXEC, &generated_->file()});
  return view_.place({start, end, {nullptr, window}});
}

// The engine may still run these blocks without describing them again.
void AddressSpace::displace(uint64_t start, uint64_t end) {
  for (auto entry =
           generated_blocks_.lower_bound({start - std::min<uint64_t>(start, Block::max_size), 0});
       entry != generated_blocks_.end() && entry->first.first < end; ++entry) {
    const auto [address, number] = entry->first;
    if (address + entry->second.size() > start && blocks_[number].flag == Block::Flag::none) {
      blocks_.change(number).flag = Block::Flag::displaced;
    }
  }
}

}  // namespace iptng::record
