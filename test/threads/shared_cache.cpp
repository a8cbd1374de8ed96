// Decoders of every kind share one section cache, which another thread keeps disturbing.
#include <fmt/format.h>

#include <future>
#include <latch>

#include "support/catch.hpp"
#include "support/session.hpp"
#include "support/simulation.hpp"
#include "support/states.hpp"

namespace iptng::test {
namespace {

using Cache = std::unique_ptr<pt_image_section_cache, decltype(&pt_iscache_free)>;

constexpr uint64_t section_size = 256;

// A program in a file, cut into many sections, and a few paths through it.
class Workload {
 public:
  static constexpr size_t decoders = 16;

  Workload() : program_(random_, 600), path_(scratch_.write("code", program_.bytes)) {
    for (Recording& recording : recordings_) {
      recording = record(program_, random_, 5000, Manner::for_perf);
    }
  }

  [[nodiscard]] size_t steps(size_t decoder) const { return recording(decoder).path.size(); }

  // What one of the decoders reports.
  [[nodiscard]] std::string decode(size_t decoder, const Cache& cache) const {
    const Trace& trace = recording(decoder).trace;
    if (decoder % 3 == 0) return decode_flow<Insns>(trace, cache);
    if (decoder % 3 == 1) return decode_flow<Blocks>(trace, cache);
    States states;
    load(states.image(), cache);
    return states.sample(iptng_period_instructions, 1).decode(trace);
  }

  // Adds a section that no decoder uses, and reads it, so that it takes room from the others.
  bool add_stranger(const Cache& cache, uint64_t number) {
    const Bytes bytes(8192, static_cast<uint8_t>(number));
    const std::string path = scratch_.write(std::to_string(number), bytes);
    const int isid = pt_iscache_add_file(cache.get(), path.c_str(), 0, bytes.size(), 0x1000);
    uint8_t byte = 0;
    return pt_iscache_read(cache.get(), &byte, 1, isid, 0x1000) == 1 && byte == bytes[0];
  }

 private:
  [[nodiscard]] const Recording& recording(size_t decoder) const {
    return recordings_.at(decoder % recordings_.size());
  }

  void load(pt_image* image, const Cache& cache) const {
    for (uint64_t offset = 0; offset < program_.bytes.size(); offset += section_size) {
      const int isid = pt_iscache_add_file(cache.get(), path_.c_str(), offset, section_size,
                                           Program::base + offset);
      if (pt_image_add_cached(image, cache.get(), isid, nullptr) != 0) {
        throw std::runtime_error(fmt::format("cannot add the section at {}", offset));
      }
    }
  }

  template <class Api>
  [[nodiscard]] std::string decode_flow(const Trace& trace, const Cache& cache) const {
    Session<Api> session(trace.config());
    load(session.image(), cache);
    return session.decode();
  }

  std::mt19937 random_{8};
  Scratch scratch_;
  Program program_;
  std::string path_;
  std::array<Recording, 4> recordings_;
};

}  // namespace

TEST_CASE("16 decoders share a cache while its limit changes and files are added") {
  Workload workload;
  const Cache cache(pt_iscache_alloc(nullptr), pt_iscache_free);

  std::latch start(Workload::decoders + 1);
  std::vector<std::future<std::string>> results(Workload::decoders);
  for (size_t decoder = 0; decoder < results.size(); ++decoder) {
    results[decoder] = std::async(std::launch::async, [&, decoder] {
      start.arrive_and_wait();
      return workload.decode(decoder, cache);
    });
  }

  // The limits leave room for nothing, for a part of the program, and for everything.
  constexpr std::array<uint64_t, 4> limits = {0, 1 << 15, 1 << 16, UINT64_MAX};
  uint64_t changes = 0;
  start.arrive_and_wait();
  for (const auto& result : results) {
    do {
      REQUIRE(pt_iscache_set_limit(cache.get(), limits.at(changes % limits.size())) == 0);
      REQUIRE(workload.add_stranger(cache, ++changes));
    } while (result.wait_for(std::chrono::microseconds(500)) != std::future_status::ready);
  }

  for (size_t decoder = 0; decoder < results.size(); ++decoder) {
    CAPTURE(decoder);
    const Cache own(pt_iscache_alloc(nullptr), pt_iscache_free);
    const std::string alone = workload.decode(decoder, own);
    REQUIRE(alone.size() > workload.steps(decoder));
    CHECK((results[decoder].get() == alone));
  }
}

}  // namespace iptng::test
