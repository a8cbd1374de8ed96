#include "fuzzer.hpp"

#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace iptng::fuzz {
namespace {

constexpr std::string_view marker = "<cut>";

void write_seeds(const std::filesystem::path& folder) {
  int number = 0;
  for (const Bytes& seed : seeds()) {
    std::ofstream file(folder / ("seed-" + std::to_string(++number)), std::ios::binary);
    require((file << as_text(seed)).flush().good(), "the seeds can be written");
  }
  require(number != 0, "there are seeds");
}

}  // namespace

Bytes Input::part() {
  const std::string_view text = as_text(rest_);
  const auto part = rest_.first(std::min(text.find(marker), text.size()));
  rest_ = rest_.subspan(std::min(part.size() + marker.size(), text.size()));
  return {part.begin(), part.end()};
}

Bytes join(const std::vector<Bytes>& parts) {
  Bytes bytes;
  for (const Bytes& part : parts) {
    if (&part != parts.data()) bytes.insert(bytes.end(), marker.begin(), marker.end());
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  return bytes;
}

void require(bool condition, std::string_view claim) {
  if (condition) return;
  std::fprintf(stderr, "Not true: %.*s\n", static_cast<int>(claim.size()), claim.data());
  std::abort();
}

}  // namespace iptng::fuzz

// With the one argument --seeds=FOLDER, a fuzzer writes its seeds there and ends.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  constexpr std::string_view option = "--seeds=";
  const std::string_view argument = *argc == 2 ? (*argv)[1] : "";
  if (!argument.starts_with(option)) return 0;
  iptng::fuzz::write_seeds(argument.substr(option.size()));
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  iptng::fuzz::check(iptng::fuzz::Input({data, size}));
  return 0;
}
