#include <intel-pt.h>

#include <array>
#include <memory>
#include <numeric>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace iptng::test {
namespace {

namespace fs = std::filesystem;

class Cache {
 public:
  [[nodiscard]] pt_image_section_cache* get() const { return cache_.get(); }

  // Writes a file whose bytes count up from 0.
  std::string file(const std::string& name, size_t size) {
    Bytes bytes(size);
    std::iota(bytes.begin(), bytes.end(), uint8_t{0});
    return scratch_.write(name, bytes);
  }

  [[nodiscard]] int add(const std::string& path, uint64_t offset = 0, uint64_t size = UINT64_MAX,
                        uint64_t address = 0) const {
    return pt_iscache_add_file(get(), path.c_str(), offset, size, address);
  }

  // The byte there, or an error.
  [[nodiscard]] int read(int isid, uint64_t address = 0) const {
    uint8_t byte = 0;
    const int status = pt_iscache_read(get(), &byte, 1, isid, address);
    return status < 0 ? status : byte;
  }

 private:
  Scratch scratch_;
  std::unique_ptr<pt_image_section_cache, decltype(&pt_iscache_free)> cache_{
      pt_iscache_alloc(nullptr), pt_iscache_free};
};

}  // namespace

TEST_CASE("the same section gets the same number") {
  Cache cache;
  const std::string path = cache.file("a b", 100);
  CHECK(cache.add(path, 10, 1000, 0x1000) == 1);
  CHECK(cache.add(path + "x") == -pte_bad_file);
  CHECK(cache.add(path, 100) == -pte_invalid);
  CHECK(cache.add(std::string(4096, 'x')) == -pte_invalid);
  CHECK(cache.add(path, 10, 91, 0x1000) == 1);
  CHECK(cache.add(path, 10, 89, 0x1000) == 2);
  fs::remove(path);
  CHECK(cache.add(path, 10, 90, 0x2000) == 3);
}

TEST_CASE("a read stays inside its section") {
  Cache cache;
  const size_t size = GENERATE(100U, 100000U);  // Copied, and mapped.
  const int isid = cache.add(cache.file("a", size + 20), 10, size, 0x1000);
  CHECK(cache.read(isid, 0x1005) == 15);
  CHECK(cache.read(isid, 0xfff) == -pte_nomap);
  CHECK(cache.read(isid, 0x1000 + size) == -pte_nomap);
  CHECK(cache.read(0) == -pte_bad_image);
  CHECK(cache.read(100000) == -pte_bad_image);
  Bytes buffer(size + 1);
  CHECK(pt_iscache_read(cache.get(), buffer.data(), 0, isid, 0x1000) == -pte_invalid);
  CHECK(pt_iscache_read(cache.get(), buffer.data(), buffer.size(), isid, 0x1001) ==
        std::min<int>(static_cast<int>(size) - 1, 65535));
}

TEST_CASE("a file must be as it was when it was added") {
  Cache cache;
  const std::string path = cache.file("a", 100);
  const int isid = cache.add(path);
  fs::rename(path, path + ".old");
  CHECK(cache.read(isid) == -pte_bad_file);
  cache.file("a", 101);
  CHECK(cache.read(isid) == -pte_bad_image);
  fs::rename(path + ".old", path);
  CHECK(cache.read(isid) == 0);
}

// With its file gone, a section can be read only if it has stayed in memory.
TEST_CASE("the limit evicts the least recently used") {
  Cache cache;
  const size_t size = GENERATE(1000U, 100000U);
  const std::array paths = {cache.file("1", size), cache.file("2", size), cache.file("3", size),
                            cache.file("4", 3 * size)};
  for (const std::string& path : paths) REQUIRE(cache.add(path) > 0);
  const auto kept = [&] {
    for (const std::string& path : paths) fs::remove(path);
    std::string isids;
    for (int isid = 1; isid <= 4; ++isid) {
      if (cache.read(isid) == 0) isids += std::to_string(isid);
    }
    return isids;
  };
  const auto use = [&](std::initializer_list<int> isids) {
    for (const int isid : isids) REQUIRE(cache.read(isid) == 0);
  };

  SECTION("without one, all stay") {
    use({1, 2, 3, 4});
    CHECK(kept() == "1234");
  }
  SECTION("a use renews a section") {
    pt_iscache_set_limit(cache.get(), 2 * size);
    use({1, 2, 1, 3});
    CHECK(kept() == "13");
  }
  SECTION("one that is too large displaces nothing") {
    pt_iscache_set_limit(cache.get(), 2 * size);
    use({1, 2, 4});
    CHECK(kept() == "12");
  }
  SECTION("lowering it acts at once") {
    use({3, 1, 2});
    pt_iscache_set_limit(cache.get(), 2 * size - 1);
    CHECK(kept() == "2");
  }
  SECTION("0 clears the cache") {
    use({1, 2, 3, 4});
    pt_iscache_set_limit(cache.get(), 0);
    pt_iscache_set_limit(cache.get(), UINT64_MAX);
    CHECK(kept().empty());
  }
}

TEST_CASE("a cache holds more than 65536 entries") {
  Cache cache;
  const std::string path = cache.file("a", 10);
  int isid = 0;
  for (uint64_t i = 0; i < 70000; ++i) isid = cache.add(path, 0, 10, 10 * i);
  CHECK(isid == 70000);
  CHECK(cache.read(isid, 699993) == 3);
}

}  // namespace iptng::test
