#include "code/memory.hpp"

#include <algorithm>

#include "platform/allocation.hpp"

namespace iptng {

int Memory::enter_another(uint64_t address) {
  return or_nomem([&] {
    const Image::Source source = image_->find(asid(), address);
    if (source.region == nullptr) {
      area_ = {.range = source.range};
      return 0;
    }
    const Region& region = *source.region;
    auto pinned = pins_.find(region.section.get());
    if (pinned != pins_.end()) {
      pinned->second.use();
    } else {
      uses_.report();
      std::shared_ptr<Contents> contents;
      if (const int status = region.section->use(contents); status < 0) return status;
      pinned =
          pins_.try_emplace(region.section.get(), region.section, contents, excess_pins_).first;
    }
    uses_.note(region.isid, pinned->second);
    area_ = {.range = source.range,
             .region = &region,
             .pin = &pinned->second,
             .bytes = pinned->second.contents().bytes().data() + region.offset,
             .isid = region.isid};
    return 0;
  });
}

int Memory::read_callback(uint64_t address, std::span<uint8_t> buffer) const {
  const auto ask_for = [&](size_t size) {
    int count = ask(address, buffer.first(size));
    if (count == 0) count = ask(address, buffer.first(size));
    return count == 0 ? -pte_internal : std::min(count, static_cast<int>(size));
  };
  const int answer = ask_for(buffer.size());
  if (answer > 0 || answer == -pte_internal || buffer.size() == 1) return answer;

  // Some callbacks, such as GDB's, give all or nothing. One byte tells if there is anything.
  if (ask_for(1) < 0) return answer;
  for (size_t size = buffer.size() - 1; size != 0; --size) {
    if (const int count = ask_for(size); count > 0) return count;
  }
  return answer;
}

int Memory::read(uint64_t address, std::span<uint8_t> buffer) {
  if (const int status = enter(address); status < 0) return status;
  if (!area_.is_section()) return read_callback(address, buffer);
  const std::span<const uint8_t> bytes = area_.bytes_at(address);
  const size_t count = std::min(bytes.size(), buffer.size());
  std::copy_n(bytes.begin(), count, buffer.begin());
  return static_cast<int>(count);
}

void Memory::gather(uint64_t address, std::span<uint8_t> bytes) {
  for (size_t size = 0; size < bytes.size();) {
    const int count = read(address + size, bytes.subspan(size));
    if (count <= 0) return;
    size += static_cast<size_t>(count);
  }
}

int Memory::fetch(uint64_t ip, pt_exec_mode mode, Fetched& fetched) {
  const std::span<uint8_t> raw = fetched.raw;
  for (size_t size = 0; size < raw.size();) {
    fetched.truncated = size != 0;
    const int count = read(ip + size, raw.subspan(size));
    if (count < 0) return count == -pte_nomap && fetched.truncated ? -pte_bad_insn : count;
    size += static_cast<size_t>(count);
    fetched.insn = x86::decode(raw.first(size), mode);
    if (fetched.insn.size != 0) return 0;
  }
  return -pte_bad_insn;
}

}  // namespace iptng
