#include "recording/spool.hpp"

namespace iptng::recording {
namespace {

constexpr size_t spool_memory = 4 << 20;

}  // namespace

void Spool::append(ByteSpan bytes) {
  if (tail_.size() + bytes.size() > spool_memory) {
    if (!file_.is_open()) file_ = File::temporary();
    file_.append(tail_);
    tail_.clear();
  }
  tail_.insert(tail_.end(), bytes.begin(), bytes.end());
}

void Spool::read(uint64_t offset, std::span<uint8_t> bytes) const {
  if (offset < file_.size()) {
    const size_t count = std::min<uint64_t>(bytes.size(), file_.size() - offset);
    file_.read(offset, bytes.first(count));
    bytes = bytes.subspan(count);
    offset = file_.size();
  }
  std::ranges::copy(ByteSpan(tail_).subspan(offset - file_.size(), bytes.size()), bytes.begin());
}

}  // namespace iptng::recording
