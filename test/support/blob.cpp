#include "support/blob.hpp"

namespace iptng::test {

Blob& Blob::words(const std::vector<uint64_t>& values) {
  for (const uint64_t value : values) put(value);
  return *this;
}

Blob& Blob::bytes(std::span<const uint8_t> more) {
  insert(end(), more.begin(), more.end());
  return *this;
}

Blob& Blob::padded(Bytes more) {
  more.resize((more.size() + 7) / 8 * 8);
  return bytes(more);
}

Blob& Blob::name(const std::string& text) {
  return padded({text.c_str(), text.c_str() + text.size() + 1});
}

Blob& Blob::string(const std::string& text) {
  return put(static_cast<uint32_t>(text.size() / 8 * 8 + 8)).name(text);
}

}  // namespace iptng::test
