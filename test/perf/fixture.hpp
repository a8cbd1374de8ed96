// What the tests of the perf.data reader share.
#pragma once

#include "support/catch.hpp"
#include "support/perf_data.hpp"

namespace iptng::test {

// Tracing starts at `ip`, and ends at the first indirect jump. Where that is shows whose code ran.
inline Trace visit(uint64_t time, uint64_t ip = 0x1000) {
  return Trace{}.psb().tsc(time).mode().psbend().pge(ip).pgd();
}

// `count` NOPs, and then `jmp rax`.
inline Bytes jump_after(size_t count) {
  return Blob{}.bytes(Bytes(count, 0x90)).bytes(hex("ff e0"));
}

inline Blob joined(std::initializer_list<Trace> parts) {
  Blob all;
  for (const Trace& part : parts) all.bytes(part.bytes());
  return all;
}

inline Bytes part_of(const Bytes& bytes, size_t begin, size_t end = SIZE_MAX) {
  return {bytes.data() + begin, bytes.data() + std::min(end, bytes.size())};
}

// A recording in the making, in which process 7, "main", has `zero` at 0x1000.
class PerfDataTest {
 public:
  PerfDataTest() { data.comm({}, "main").mmap({}, 0x1000, zero); }

  std::string write(const std::string& name, const Bytes& bytes) {
    std::filesystem::create_directories(std::filesystem::path(scratch.path(name)).parent_path());
    return scratch.write(name, bytes);
  }

  Perf try_open(const std::string& path) {
    options.size = sizeof options;
    if (options.symfs == nullptr) options.buildid_dir = cache.c_str();
    message.assign(512, '\0');
    Perf perf(iptng_perf_open(path.c_str(), &options, message.data(), message.size()),
              iptng_perf_close);
    message.resize(message.find('\0'));
    return perf;
  }
  Perf open_path(const std::string& path) {
    Perf perf = try_open(path);
    REQUIRE(message.empty());
    return perf;
  }
  Perf open(const Bytes& file) { return open_path(write("perf.data", file)); }
  Perf open() { return open(data.file()); }
  Lines samples() { return samples_of(open()); }

  std::string refusal(const Bytes& file) {
    CHECK(try_open(write("perf.data", file)) == nullptr);
    return message;
  }

  Scratch scratch;
  std::string cache = scratch.path("cache");
  std::string zero = scratch.write("zero", jump_after(0));
  std::string one = scratch.write("one", jump_after(1));
  std::string two = scratch.write("two", jump_after(2));
  PerfData data;
  iptng_perf_options options{};
  std::string message;
};

}  // namespace iptng::test
