#include "support/states.hpp"

#include <fmt/format.h>
#include <iptng/image.h>

#include <array>
#include <utility>

#include "support/text.hpp"

namespace iptng::test {
namespace {

std::string text_of(const iptng_state& state) {
  if (state.error != 0) return fmt::format("!{}@{:x}", state.error, state.from_ip);
  constexpr std::array types = {"",    "",      "tx",  "ptw",  "mwait", "pwre", "exstop", "pwrx",
                                "cbr", "begin", "end", "pebs", "psb",   "evt",  "iflag"};
  std::string text;
  for (size_t bit = 2; bit < types.size(); ++bit) {
    if ((state.types >> bit & 1) != 0) text += fmt::format("{}:", types.at(bit));
  }
  if (state.flags & iptng_flag_async) text += "async:";
  if (state.flags & iptng_flag_abort_tx) text += "abort:";
  if (state.flags & iptng_flag_in_tx) text += "x:";
  if ((state.types & iptng_state_instruction) && state.types != iptng_state_instruction)
    text += '*';
  text += fmt::format("{:x}", state.from_ip);
  return (state.types & iptng_state_branch) ? fmt::format("{}>{:x}", text, state.to_ip) : text;
}

}  // namespace

States::States(std::string_view hex_code)
    : params(),
      image_(pt_image_alloc(nullptr), pt_image_free),
      stream_(nullptr, iptng_stream_free) {
  const Bytes code = hex(hex_code);
  iptng_image_add_memory(image(), code.data(), code.size(), nullptr, 0x1000, 0);
  params.size = sizeof params;
  params.get_trace = get_trace;
  params.data = this;
  params.image = image();
  params.return_compression = params.branch_enable = 1;
}

States& States::feed(const Trace& trace, size_t size) {
  std::span<const uint8_t> rest = trace.bytes();
  do {
    const auto chunk = rest.first(std::min(size, rest.size()));
    chunks_.push_back({{chunk.begin(), chunk.end()}, true});
    rest = rest.subspan(chunk.size());
  } while (!rest.empty());
  return *this;
}

States& States::feed_after_gap(const Trace& trace) {
  chunks_.push_back({trace.bytes(), false});
  return *this;
}

States& States::sample(iptng_period_type type, uint64_t period) {
  params.period_type = type;
  params.period = period;
  return *this;
}

iptng_stream* States::stream() {
  if (!stream_) stream_.reset(iptng_stream_alloc(&params));
  return stream_.get();
}

std::string States::decode() {
  std::string text;
  for (;;) {
    const iptng_state& state = *iptng_stream_next(stream());
    if (state.error == iptng_error_no_data) return text;
    on_state(state);
    append(text, text_of(state));
    if (with_times) text += fmt::format("@{:x}", state.timestamp);
  }
}

std::vector<uint64_t> States::transcribe() {
  std::vector<uint64_t> words;
  for (;;) {
    const iptng_state& s = *iptng_stream_next(stream());
    if (s.error == iptng_error_no_data) return words;
    words.insert(words.end(),
                 {s.types, s.flags, s.from_ip, s.to_ip, s.timestamp, s.est_timestamp,
                  s.instructions, s.cycles, s.trace_nr, s.offset, s.insn.length, s.insn.op, s.error,
                  s.cbr, s.psb_offset, s.ptw.payload, s.evd_count});
  }
}

int States::get_trace(iptng_chunk* chunk, void* data) {
  States& self = *static_cast<States*>(data);
  self.lent_ = Bytes();
  if (self.chunks_.empty()) return std::exchange(self.failure, 0);
  self.lent_ = std::move(self.chunks_.front().bytes);
  const bool consecutive = self.chunks_.front().consecutive;
  self.chunks_.pop_front();
  *chunk = {self.lent_.data(),
            self.lent_.size(),
            consecutive ? 1 : 0,
            self.reference,
            consecutive ? self.gaps_ : ++self.gaps_,
            0};
  return 0;
}

}  // namespace iptng::test
