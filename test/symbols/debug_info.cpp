// Inlined functions, and debug information that is not in its binary.
#include <fmt/core.h>
#include <lzma.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"
#include "symbols/binary.hpp"

namespace iptng::test {
namespace {

namespace fs = std::filesystem;
using namespace symbols;
using Chains = std::vector<std::string>;

// For each byte of the two functions, as "inner@7 inlined.c:8 < middle@12 inlined.c:13".
Chains chains_in(Binary& binary) {
  Chains chains;
  for (const Symbol& symbol : binary.symbols().all()) {
    if (!symbol.name().starts_with("first") && !symbol.name().starts_with("second")) continue;
    for (uint64_t offset = symbol.start; offset != symbol.end(); ++offset) {
      std::string& chain = chains.emplace_back();
      for (const auto& [function, source] : binary.frames_at(offset)) {
        chain += fmt::format("{}{}@{} {}:{}", chain.empty() ? "" : " < ", function->name,
                             function->declared.line, fs::path(source.file).filename().c_str(),
                             source.line);
      }
    }
  }
  return chains;
}

Chains chains_of_whole(int version) {
  Binary whole({fmt::format(IPTNG_SAMPLES "whole-{}.so", version)});
  return chains_in(whole);
}

void put_sample(const std::string& name, const fs::path& target) {
  fs::create_directories(target.parent_path());
  fs::copy_file(IPTNG_SAMPLES + name, target);
}

std::string packed(const std::string& text) {
  Bytes bytes(lzma_stream_buffer_bound(text.size()));
  size_t size = 0;
  REQUIRE(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, nullptr,
                                  reinterpret_cast<const uint8_t*>(text.data()), text.size(),
                                  bytes.data(), &size, bytes.size()) == LZMA_OK);
  return {bytes.begin(), bytes.begin() + static_cast<ptrdiff_t>(size)};
}

bool names_local_function(Binary& binary) {
  const auto all = binary.symbols().all();
  return std::ranges::find(all, "take", &Symbol::name) != all.end();
}

}  // namespace

TEST_CASE("each instruction has its chain of inlined frames") {
  const int version = GENERATE(4, 5);
  Binary binary({fmt::format(IPTNG_SAMPLES "whole-{}.so", version)});
  const Chains chains = chains_in(binary);
  const std::set<std::string> different(chains.begin(), chains.end());
  for (const char* const chain :
       {"inner@7 inlined.c:8 < middle@12 inlined.c:13 < first@28 inlined.c:30",
        "inner@7 inlined.c:9 < middle@12 inlined.c:13 < second@28 inlined.c:30",
        "middle@12 inlined.c:13 < first@28 inlined.c:30", "second@28 inlined.c:29"}) {
    CAPTURE(version, chain, different);
    CHECK(different.contains(chain));
  }

  std::multiset<std::string_view> names;
  for (const SourceFunction* const function : binary.functions()) names.insert(function->name);
  CHECK(names == decltype(names){"first", "inner", "inner", "middle", "middle", "second"});
}

TEST_CASE("split units are found where they were built, or beside their binary") {
  Scratch scratch;
  const int version = GENERATE(4, 5);
  const std::string folder = GENERATE("root/build/", "root/opt/", "");
  CAPTURE(version, folder);
  put_sample(fmt::format("split-{}.so", version), scratch.path("code"));
  for (const char* const unit : {"first", "second"}) {
    const std::string name = fmt::format("split-{}-{}.dwo", version, unit);
    put_sample(name, scratch.path(folder + name));
  }
  Binary binary({scratch.path("code"), "/opt/lib.so", scratch.path("root")});
  CHECK(chains_in(binary) == chains_of_whole(version));
  CHECK(binary.missing_debug_files().empty());
}

TEST_CASE("a split unit that is another's, or a pipe, is missing, and the lines remain") {
  Scratch scratch;
  put_sample("split-5.so", scratch.path("lib.so"));
  put_sample("split-5-second.dwo", scratch.path("split-5-first.dwo"));
  REQUIRE(mkfifo(scratch.path("split-5-second.dwo").c_str(), 0600) == 0);
  Binary binary({scratch.path("lib.so")});
  CHECK(binary.functions().empty());
  CHECK(binary.missing_debug_files() == Chains{"split-5-first.dwo", "split-5-second.dwo"});
  CHECK(binary.lines().size() == Binary({IPTNG_SAMPLES "whole-5.so"}).lines().size());
}

#ifdef IPTNG_PACKAGE_VERSIONS
TEST_CASE("split units are found in a package") {
  Scratch scratch;
  const int version = GENERATE(IPTNG_PACKAGE_VERSIONS);
  put_sample(fmt::format("split-{}.so", version), scratch.path("lib.so"));
  put_sample(fmt::format("package-{}.dwp", version), scratch.path("lib.so.dwp"));
  Binary binary({scratch.path("lib.so")});
  CHECK(chains_in(binary) == chains_of_whole(version));
}
#endif

TEST_CASE("a debug file is found in debuginfod's cache") {
  Scratch scratch;
  put_sample("stripped.so", scratch.path("lib.so"));
  Binary without({scratch.path("lib.so")});
  CHECK(without.is_stripped());
  put_sample("sample.debug",
             scratch.path("debuginfod_client/" + without.build_id() + "/debuginfo"));

  REQUIRE(setenv("XDG_CACHE_HOME", scratch.path("").c_str(), 1) == 0);
  Binary binary({scratch.path("lib.so")});
  CHECK(names_local_function(binary));
  CHECK(binary.functions().size() == 2);
  CHECK_FALSE(binary.is_stripped());
  unsetenv("XDG_CACHE_HOME");
}

TEST_CASE("a stripped library has the names in its .gnu_debugdata, if that is sound") {
  Scratch scratch;
  const std::string inside = read_file(IPTNG_SAMPLES "sample.debug");
  const std::string whole = packed(inside);
  const auto has_names = [&](const std::string& section) {
    REQUIRE(run({IPTNG_OBJCOPY, "--add-section=.gnu_debugdata=" + scratch.write("xz", section),
                 IPTNG_SAMPLES "stripped.so", scratch.path("lib.so")})
                .status == 0);
    Binary binary({scratch.path("lib.so")});
    CHECK(binary.symbols().all().size() > 5);
    return names_local_function(binary);
  };
  CHECK(has_names(whole));
  CHECK_FALSE(has_names(whole.substr(0, whole.size() - 1)));
  CHECK_FALSE(has_names(packed("no ELF file")));
  // It would be a thousand times its size.
  CHECK_FALSE(has_names(packed(inside + std::string(8 << 20, '\0'))));
}

}  // namespace iptng::test
