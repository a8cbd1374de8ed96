// A client of libipt-sb that writes down what it is told.
#pragma once

#include <fmt/format.h>
#include <libipt-sb.h>

#include <cstdlib>
#include <deque>
#include <memory>
#include <utility>

#include "support/catch.hpp"
#include "support/perf_records.hpp"
#include "support/trace.hpp"

namespace iptng::test {

using SidebandSession = std::unique_ptr<pt_sb_session, decltype(&pt_sb_free)>;
using InsnDecoder = std::unique_ptr<pt_insn_decoder, decltype(&pt_insn_free_decoder)>;

constexpr uint64_t user_ip = 0x7000;
constexpr uint64_t kernel_ip = 0xffff'8000'0000'0000;

// By default, tracing starts in user code.
inline pt_event event_at(uint64_t tsc, uint64_t ip = user_ip) {
  pt_event event{};
  event.type = ptev_enabled;
  event.tsc = tsc;
  event.variant.enabled.ip = ip;
  return event;
}

// The instruction that `image` has at `ip`. Its size is 0 if there is none.
inline pt_insn insn_at(pt_image* image, uint64_t ip) {
  const Trace trace = Trace().header(ip).tnt("t");
  const pt_config config = trace.config();
  const InsnDecoder decoder(pt_insn_alloc_decoder(&config), pt_insn_free_decoder);
  REQUIRE(pt_insn_set_image(decoder.get(), image) == 0);
  int status = pt_insn_sync_forward(decoder.get());
  for (pt_event event; status > 0 && (status & pts_event_pending);) {
    status = pt_insn_event(decoder.get(), &event, sizeof event);
  }
  REQUIRE(status >= 0);
  pt_insn insn{};
  return pt_insn_next(decoder.get(), &insn, sizeof insn) >= 0 ? insn : pt_insn{};
}

// What `print` writes to the stream it is given.
template <class Print>
std::string captured(Print print) {
  char* text = nullptr;
  size_t size = 0;
  FILE* const stream = open_memstream(&text, &size);
  print(stream);
  std::fclose(stream);
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return {text, size};
}

class Client {
 public:
  explicit Client(pt_image_section_cache* cache = nullptr)
      : session_(pt_sb_alloc(cache), pt_sb_free) {
    config.size = sizeof config;
    config.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    config.time_mult = 1;
    config.kernel_start = kernel_ip;
    config.primary = 1;
    pt_sb_notify_error(session(), on_error, this);
    pt_sb_notify_switch(session(), on_switch, this);
  }

  [[nodiscard]] pt_sb_session* session() const { return session_.get(); }

  // Adds a file of records under `config`.
  [[nodiscard]] int add(const std::string& path) const {
    pt_sb_pevent_config copy = config;
    copy.filename = path.c_str();
    return pt_sb_alloc_pevent_decoder(session(), &copy);
  }

  // Adds and starts one.
  Client& load(const Bytes& bytes) {
    REQUIRE(add(files.write("records", bytes)) == 0);
    REQUIRE(pt_sb_init_decoders(session()) == 0);
    return *this;
  }
  Client& load(const PerfRecords& records) { return load(records.bytes()); }

  // What the notifiers were told since the last time: "pid-a" for a switch, and "TEXT@OFFSET" for a
  // problem.
  std::string heard() { return std::exchange(heard_, {}); }

  std::string see(const pt_event& event) {
    REQUIRE(pt_sb_event(session(), &image, &event, sizeof event, nullptr, 0) == 0);
    return heard();
  }
  std::string see(uint64_t tsc, uint64_t ip = user_ip) { return see(event_at(tsc, ip)); }

  [[nodiscard]] std::string dump(uint32_t flags = ptsbp_compact, uint64_t tsc = UINT64_MAX) const {
    return captured([&](FILE* stream) { CHECK(pt_sb_dump(session(), stream, flags, tsc) == 0); });
  }

  // Null if there is no such context.
  [[nodiscard]] pt_image* image_of(uint32_t pid) const {
    pt_sb_context* context = nullptr;
    REQUIRE(pt_sb_find_context_by_pid(&context, session(), pid) == 0);
    return pt_sb_ctx_image(context);
  }

  Scratch files;
  pt_sb_pevent_config config{};
  pt_image* image = nullptr;
  std::deque<int> answers;  // What the notifiers return in turn. After those, 0.

 private:
  int hear(const std::string& what) {
    heard_ += (heard_.empty() ? "" : ", ") + what;
    if (answers.empty()) return 0;
    const int answer = answers.front();
    answers.pop_front();
    return answer;
  }

  static int on_error(int code, const char* filename, uint64_t offset, void* priv) {
    auto& self = *static_cast<Client*>(priv);
    CHECK(filename == self.files.path("records"));
    const char* const text =
        code < 0 ? pt_errstr(pt_errcode(code)) : pt_sb_errstr(static_cast<pt_sb_error_code>(code));
    return self.hear(fmt::format("{}@{:x}", text, offset));
  }

  static int on_switch(const pt_sb_context* context, void* priv) {
    return static_cast<Client*>(priv)->hear(pt_image_name(pt_sb_ctx_image(context)));
  }

  SidebandSession session_;
  std::string heard_;
};

}  // namespace iptng::test
