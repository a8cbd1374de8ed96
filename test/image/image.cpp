#include "image/image.hpp"

#include <algorithm>
#include <optional>
#include <random>

#include "support/catch.hpp"

namespace iptng::test {
namespace {

constexpr uint64_t any = Asid::any;

// The image never opens a file.
std::shared_ptr<Section> section(const char* name, uint64_t size) {
  return std::make_shared<Section>(FileRange{.name = name, .size = size});
}

// The isid and the offset in the section.
using Byte = std::optional<std::pair<int, uint64_t>>;

Byte byte_at(Image& image, uint64_t address, Asid asid = {}) {
  const Image::Source source = image.find(asid, address);
  REQUIRE(source.range.contains(address));
  if (source.region == nullptr) return std::nullopt;
  return {{source.region->isid, source.region->offset + (address - source.region->begin)}};
}

}  // namespace

TEST_CASE("the newest region wins, in every address space that it matches") {
  constexpr uint64_t top = 64;
  struct Placed {
    Asid asid;
    uint64_t address;
    Byte byte;
  };
  std::mt19937 random(7);
  const auto field = [&] { return std::array<uint64_t, 4>{0, 1, 2, any}[random() % 4]; };

  for (int round = 0; round < 60; ++round) {
    Image image;
    std::vector<Placed> model;
    for (int isid = 1; isid <= 12; ++isid) {
      const Asid asid{field(), field()};
      const uint64_t begin = random() % top;
      const uint64_t size = random() % 24;
      image.add(section("file", size), begin, isid, asid);
      std::erase_if(model, [&](const Placed& old) {
        return old.asid.matches(asid) && old.address - begin < size;
      });
      for (uint64_t i = 0; i < size; ++i) model.push_back({asid, begin + i, {{isid, i}}});
    }
    Image copy;
    REQUIRE(copy.add_all(image) == 0);
    for (uint64_t address = 0; address < top + 24; ++address) {
      const Asid asid{random() % 3, random() % 3};
      const auto found = std::find_if(model.begin(), model.end(), [&](const Placed& placed) {
        return placed.address == address && placed.asid.matches(asid);
      });
      const Byte expected = found == model.end() ? std::nullopt : found->byte;
      REQUIRE(byte_at(image, address, asid) == expected);
      REQUIRE(byte_at(copy, address, asid) == expected);
    }
  }
}

TEST_CASE("removing counts the pieces that are left") {
  Image image;
  image.add(section("a", 0x40), 0x1000, 1, {});
  image.add(section("b", 0x10), 0x1010, 2, {});
  image.add(section("empty", 0), 0x1030, 3, {});
  image.add(section("a", 0x10), 0x2000, 4, {.cr3 = 1});
  CHECK(image.remove({.cr3 = 2}, "a") == 3);
  CHECK(byte_at(image, 0x1000) == std::nullopt);
  CHECK(byte_at(image, 0x1010) == Byte({2, 0}));
  CHECK(image.remove({}) == 3);
}

TEST_CASE("under a wildcard, the region used last wins, and otherwise the oldest") {
  Image image;
  image.add(section("a", 0x10), 0x1000, 1, {.cr3 = 9});
  image.add(section("b", 0x10), 0x1008, 2, {.cr3 = 2});
  CHECK(byte_at(image, 0x1008) == Byte({1, 8}));
  const uint64_t before = image.generation();
  CHECK(byte_at(image, 0x1010) == Byte({2, 8}));
  CHECK(image.generation() != before);
  CHECK(byte_at(image, 0x1008) == Byte({2, 0}));
  CHECK(byte_at(image, 0x1000) == Byte({1, 0}));
  CHECK(byte_at(image, 0x1008) == Byte({1, 8}));
  CHECK(byte_at(image, 0x1008, {.cr3 = 2}) == Byte({2, 0}));
  CHECK(byte_at(image, 0x1008) == Byte({2, 0}));

  Image copy;
  CHECK(copy.add_all(image) == 0);
  CHECK(byte_at(copy, 0x1008) == Byte({2, 0}));
}

TEST_CASE("a use in another address space outdates what a wildcard has found") {
  Image image;
  image.add(section("a", 0x10), 0x1000, 1, {.cr3 = 1, .vmcs = 1});
  image.add(section("b", 0x10), 0x1000, 2, {.cr3 = 1, .vmcs = 2});
  CHECK(byte_at(image, 0x1000, {.cr3 = 1}) == Byte({1, 0}));
  const uint64_t before = image.generation();
  CHECK(byte_at(image, 0x1000, {.cr3 = 1, .vmcs = 2}) == Byte({2, 0}));
  CHECK(image.generation() != before);
}

TEST_CASE("a region may end at the top of the address space") {
  Image image;
  image.add(section("a", 0x100), UINT64_MAX - 0xf, 1, {});
  CHECK(byte_at(image, UINT64_MAX) == Byte({1, 0xf}));
  CHECK(byte_at(image, 0) == std::nullopt);
  image.add(section("b", 0x100), UINT64_MAX - 1, 2, {});
  CHECK(byte_at(image, UINT64_MAX - 2) == Byte({1, 0xd}));
  CHECK(byte_at(image, UINT64_MAX) == Byte({2, 1}));
  CHECK(image.remove({}) == 2);
}

}  // namespace iptng::test
