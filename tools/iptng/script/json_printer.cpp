// JSON Lines. Addresses are strings of hex, because many readers round numbers above 2^53. What is
// not known is null.
#include <fmt/format.h>

#include <unordered_map>

#include "iptng/json.hpp"
#include "iptng/script/flags.hpp"
#include "iptng/script/printers.hpp"

namespace iptng::tools::script {
namespace {

// Without the padding that aligns perf's columns.
std::string single_spaced(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter != ' ' || (!result.empty() && result.back() != ' ')) result += letter;
  }
  if (result.ends_with(' ')) result.pop_back();
  return result;
}

class JsonPrinter final : public Printer {
 public:
  JsonPrinter(Output& output, Samples& samples) : output_(output), samples_(samples) {}

  void print(const Line& line) override {
    const Sample& sample = line.sample;
    fields_ = line.event.fields;
    output_.write(R"({"event":)");
    output_.write(quoted(line.event.name));
    if (has(field::comm)) put("comm", quoted(sample.comm));
    if (has(field::pid)) put_id("pid", sample.pid);
    if (has(field::tid)) put_id("tid", sample.tid);
    if (has(field::cpu)) put_id("cpu", sample.cpu);
    if (has(field::time)) put_number("time", line.time);
    if (has(field::period)) put_number("period", line.period);
    if (has(field::flags)) put_flags(line.flags);
    if (has(field::synth) && !line.details.empty())
      put("synth", json_string(single_spaced(line.details)));
    if (has(field::ip)) {
      put_address("ip", line.ip);
      put_names("", line.ip);
      if (has(field::srcline)) put_source_line(line.ip);
    }
    if (has(field::addr)) {
      put_address("addr", line.addr);
      if (line.event.is_branch) put_names("addr_", line.addr);
    }
    if (has(field::insnlen | field::insn)) put_instruction(instruction_of(line, samples_));
    if (has(field::ip) && line.callchain != nullptr) put_callchain(*line.callchain);
    output_.write("}\n");
  }

  void print_error(const Sample& sample) override {
    output_.write(R"({"event":"error")");
    put_id("pid", sample.pid);
    put_id("tid", sample.tid);
    put_id("cpu", sample.cpu);
    if (sample.time != 0) put_number("time", sample.time);
    put_address("ip", sample.state->from_ip);
    put_number("code", sample.state->error);
    put("message", quoted(error_message(sample)));
    output_.write("}\n");
  }

 private:
  // Names recur, and escaping one takes longer than the rest of its line.
  static constexpr size_t max_remembered = 1 << 16;

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  [[nodiscard]] bool has(Fields any) const { return (fields_ & any) != 0; }

  // Valid until the next call.
  std::string_view quoted(std::string_view text) {
    if (const auto known = quoted_.find(text); known != quoted_.end()) return known->second;
    if (quoted_.size() == max_remembered) quoted_.clear();
    return quoted_.emplace(text, json_string(text)).first->second;
  }

  void put(std::string_view prefix, std::string_view key, std::string_view value) {
    for (const std::string_view part : {{",\""}, prefix, key, {"\":"}, value}) output_.write(part);
  }
  void put(std::string_view key, std::string_view value) { put("", key, value); }
  void put_number(std::string_view key, uint64_t number) {
    put(key, fmt::format_int(number).c_str());
  }
  void put_id(std::string_view key, int32_t id) {
    put(key, id < 0 ? "null" : fmt::format_int(id).c_str());
  }
  void put_address(std::string_view key, uint64_t address) {
    std::array<char, 24> text;
    put(key, {text.data(), tools::put(put_hex(tools::put(text.data(), "\"0x"), address), "\"")});
  }

  void put_flags(uint32_t flags) {
    std::string& text = flags_texts_[flags];
    if (text.empty()) text = json_string(single_spaced(flags_text(flags)));
    put("flags", text);
  }

  void put_names(std::string_view prefix, uint64_t address) {
    if (has(field::sym)) {
      const Place place = samples_.place(address);
      put(prefix, "sym", place.symbol == nullptr ? "null" : quoted(place.symbol->name));
      if (has(field::symoff)) {
        put(prefix, "symoff",
            place.symbol == nullptr ? "null" : fmt::format_int(place.symbol_offset).c_str());
      }
    }
    if (has(field::dso)) {
      const Dso* const dso = samples_.mapping(address).dso;
      put(prefix, "dso", dso == nullptr ? "null" : quoted(dso->name));
    }
  }

  void put_callchain(std::span<const uint64_t> addresses) {
    const std::string list = fmt::format(R"(["{:#x}"])", fmt::join(addresses, R"(",")"));
    put("callchain", addresses.empty() ? "[]" : list);
  }

  void put_source_line(uint64_t address) {
    const std::string text = source_line(samples_.place(address));
    put("srcline", text.empty() ? "null" : quoted(text));
  }

  void put_instruction(std::span<const uint8_t> bytes) {
    if (has(field::insnlen)) put_number("insnlen", bytes.size());
    if (has(field::insn)) put("insn", fmt::format(R"("{:02x}")", fmt::join(bytes, " ")));
  }

  Output& output_;
  Samples& samples_;
  Fields fields_ = 0;  // Of the line in hand.
  std::unordered_map<uint32_t, std::string> flags_texts_;
  std::unordered_map<std::string, std::string, Hash, std::equal_to<>> quoted_;
};

}  // namespace

std::unique_ptr<Printer> json_printer(Output& output, Samples& samples) {
  return std::make_unique<JsonPrinter>(output, samples);
}

}  // namespace iptng::tools::script
