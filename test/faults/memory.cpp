// Every allocation of the decoders and images fails in turn.
#include <fmt/format.h>
#include <iptng/bulk.h>
#include <iptng/image.h>
#include <iptng/stream.h>

#include <algorithm>

#include "shortage.hpp"
#include "support/catch.hpp"
#include "support/session.hpp"
#include "support/simulation.hpp"
#include "support/text.hpp"

namespace iptng::test {
namespace {

// A random program and a path through it, and every way of giving a decoder its code.
class Subject {
 public:
  enum class Source { files, cache, memory, borrowed, callback, stable };

  [[nodiscard]] const Trace& trace() const { return recording_.trace; }

  // In two overlapping sections, of which one has an address space.
  std::string fill(Shortage& shortage, pt_image* image, Source source) {
    const pt_asid guest{sizeof guest, pt_asid_no_cr3, 0x5000};
    const size_t size = program_.bytes.size();
    if (source == Source::callback || source == Source::stable) {
      const auto set =
          source == Source::stable ? iptng_image_set_stable_callback : pt_image_set_callback;
      return std::to_string(shortage.retry([&] { return set(image, read, this); }));
    }
    const int whole = add(shortage, image, source, 0, size, nullptr);
    const int middle = add(shortage, image, source, size / 3, size / 3, &guest);
    const int renewed =
        shortage.retry([&] { return iptng_image_invalidate(image, Program::base, size, nullptr); });
    return fmt::format("{} {} {}", whole, middle, renewed);
  }

 private:
  int add(Shortage& shortage, pt_image* image, Source source, size_t offset, size_t size,
          const pt_asid* asid) {
    const uint64_t address = Program::base + offset;
    const char* const name = path_.c_str();
    if (source == Source::files) {
      return shortage.retry(
          [&] { return pt_image_add_file(image, name, offset, size, asid, address); });
    }
    if (source != Source::cache) {
      const uint32_t flags = source == Source::borrowed ? iptng_memory_borrow : 0;
      return shortage.retry([&] {
        return iptng_image_add_memory(image, &program_.bytes[offset], size, asid, address, flags);
      });
    }
    auto* const cache =
        shortage.retry([] { return pt_iscache_alloc("a name that is too long to be inline"); });
    const int isid =
        shortage.retry([&] { return pt_iscache_add_file(cache, name, offset, size, address); });
    uint8_t byte = 0;
    const int count =
        shortage.retry([&] { return pt_iscache_read(cache, &byte, 1, isid, address); });
    pt_image* const staging =
        shortage.retry([] { return pt_image_alloc("another name that is too long"); });
    shortage.retry([&] { return pt_image_add_cached(staging, cache, isid, asid); });
    const int copied =
        shortage.retry([&] { return pt_image_copy(image, staging) == 0 ? 0 : -pte_nomem; });
    shortage.once([&] {
      pt_image_remove_by_filename(staging, name, nullptr);
      pt_image_free(staging);
      pt_iscache_free(cache);
    });
    return isid + count + copied;
  }

  static int read(uint8_t* buffer, size_t size, const pt_asid*, uint64_t ip, void* context) {
    const Bytes& bytes = static_cast<Subject*>(context)->program_.bytes;
    if (ip - Program::base >= bytes.size()) return -pte_nomap;
    size = std::min<uint64_t>(size, bytes.size() - (ip - Program::base));
    std::copy_n(&bytes[ip - Program::base], size, buffer);
    return static_cast<int>(size);
  }

  std::mt19937 random_{7};
  Program program_{random_, 120};
  Recording recording_ = record(program_, random_, 500, Manner::for_perf);
  Scratch scratch_;
  std::string path_ = scratch_.write("code", program_.bytes);
};

auto sources() {
  using Source = Subject::Source;
  return Catch::Generators::values({Source::files, Source::cache, Source::memory, Source::borrowed,
                                    Source::callback, Source::stable});
}

uint64_t instructions_in(const pt_insn& insn) { return insn.iclass != ptic_unknown ? 1 : 0; }
uint64_t instructions_in(const pt_block& block) { return block.ninsn; }

}  // namespace

TEMPLATE_TEST_CASE("a flow decoder goes on exactly after any allocation has failed", "", Insns,
                   Blocks) {
  using Api = TestType;
  Subject subject;
  const Subject::Source source = GENERATE(sources());
  const pt_config config = subject.trace().config();
  const size_t faults = Shortage::inject(" 500 -7", [&](Shortage& shortage) {
    auto* const decoder = shortage.retry([&] { return Api::alloc(&config); });
    std::string text = subject.fill(shortage, Api::get_image(decoder), source);
    uint64_t count = 0;
    int status = shortage.once([&] { return Api::sync_forward(decoder); });
    while (status >= 0) {
      pt_event event{};
      typename Api::Item item{};
      if ((status & pts_event_pending) != 0) {
        status = shortage.once([&] { return Api::event(decoder, &event, sizeof event); });
        append(text, fmt::format("{}:{}", count, text_of(event)));
      } else {
        status = shortage.once([&] { return Api::next(decoder, &item, sizeof item); });
        count += instructions_in(item);
      }
      if (status == -pte_nomem && shortage.has_struck()) status = 0;
    }
    shortage.once([&] { Api::free(decoder); });
    return fmt::format("{} {} {}", text, count, status);
  });
  CHECK(faults > 10);
}

TEST_CASE("the streaming decoder reports a failed allocation, or does without") {
  Subject subject;
  const Subject::Source source = GENERATE(sources());
  const size_t faults = Shortage::inject(" 7ffffffff", [&](Shortage& shortage) {
    std::span<const uint8_t> rest = subject.trace().bytes();
    iptng_stream_params params{};
    params.size = sizeof params;
    params.get_trace = [](iptng_chunk* chunk, void* data) {
      const auto bytes = std::exchange(*static_cast<std::span<const uint8_t>*>(data), {});
      *chunk = {bytes.data(), bytes.size(), 0, 0, 0, 0};
      return 0;
    };
    params.data = &rest;
    params.image = pt_image_alloc(nullptr);
    params.return_compression = params.branch_enable = 1;
    std::string text = subject.fill(shortage, params.image, source);
    iptng_stream* const stream = shortage.retry([&] { return iptng_stream_alloc(&params); });

    // After the report the decoder recovers, so the trace is fed again for the transcript.
    for (uint32_t error = 0; error != iptng_error_no_data;) {
      error = shortage.once([&] { return iptng_stream_next(stream); })->error;
      if (error == iptng_error_no_memory && shortage.has_struck()) break;
      if (error != 0 && error != iptng_error_no_data) append(text, iptng_stream_strerror(error));
    }
    while (iptng_stream_next(stream)->error != iptng_error_no_data) {
    }
    rest = subject.trace().bytes();
    for (const iptng_state* state; (state = iptng_stream_next(stream))->error == 0;) {
      append(text, fmt::format("{:x}", state->to_ip));
    }
    iptng_stream_free(stream);
    pt_image_free(params.image);
    return text;
  });
  CHECK(faults > 10);
}

TEST_CASE("the decoders that need no code allocate only themselves") {
  const Trace trace = Trace{}.header(0x1000).tnt("t").ptw(1).pgd();
  const pt_config config = trace.config();
  const size_t faults = Shortage::inject(" items", [&](Shortage& shortage) {
    pt_encoder* const encoder = shortage.retry([&] { return pt_alloc_encoder(&config); });
    auto* const packets = shortage.retry([&] { return pt_pkt_alloc_decoder(&config); });
    auto* const events = shortage.retry([&] { return pt_evt_alloc_decoder(&config); });
    auto* const queries = shortage.retry([&] { return pt_qry_alloc_decoder(&config); });
    const int count = shortage.once([&] {
      int items = 0;
      uint64_t ip = 0;
      pt_packet packet;
      pt_event event;
      for (int s = pt_pkt_sync_forward(packets); s >= 0; ++items)
        s = pt_pkt_next(packets, &packet, sizeof packet);
      for (int s = pt_evt_sync_forward(events); s >= 0; ++items)
        s = pt_evt_next(events, &event, sizeof event);
      for (int s = pt_qry_sync_forward(queries, &ip); s >= 0; ++items)
        s = pt_qry_event(queries, &event, sizeof event);
      return items;
    });
    pt_free_encoder(encoder);
    pt_pkt_free_decoder(packets);
    pt_evt_free_decoder(events);
    pt_qry_free_decoder(queries);
    return fmt::format("{} items", count);
  });
  CHECK(faults == size_t{2} * 4);
}

TEST_CASE("a counter is exact after any allocation has failed, once it is reset") {
  Subject subject;
  const auto source = GENERATE(Subject::Source::cache, Subject::Source::stable);
  const uint32_t threads = GENERATE(1U, 2U);
  const pt_config config = subject.trace().config();
  const size_t faults = Shortage::inject("500 instructions", [&](Shortage& shortage) {
    iptng_counter_params params{};
    params.size = sizeof params;
    params.image = pt_image_alloc(nullptr);
    params.threads = threads;
    std::string text = subject.fill(shortage, params.image, source);
    iptng_counter* const counter = shortage.retry([&] { return iptng_counter_alloc(&params); });
    const int added = shortage.retry([&] {
      iptng_counter_reset(counter);
      return iptng_counter_add(counter, &config, nullptr);
    });
    const auto count_of = [&]<class Item>(int (*list)(iptng_counter*, const Item**, size_t*)) {
      const Item* items = nullptr;
      size_t count = 0;
      const int status = shortage.retry([&] { return list(counter, &items, &count); });
      return fmt::format("{}:{}", status, count);
    };
    iptng_totals totals{};
    std::array<uint8_t, 64> bitmap{};
    shortage.retry(
        [&] { return iptng_counter_bitmap(counter, bitmap.data(), bitmap.size(), nullptr, 0); });
    shortage.retry([&] { return iptng_counter_totals(counter, &totals, sizeof totals); });
    text += fmt::format(" {}, {} instructions, {} errors, {}", added, totals.instructions,
                        totals.errors, fmt::join(bitmap, " "));
    append(text, count_of(iptng_counter_edges));
    append(text, count_of(iptng_counter_blocks));
    append(text, count_of(iptng_counter_spaces));
    append(text, count_of(iptng_counter_problems));
    shortage.once([&] { iptng_counter_free(counter); });
    pt_image_free(params.image);
    return text;
  });
  CHECK(faults > 10);
}

}  // namespace iptng::test
