// JSON Lines. Addresses are strings of hex, because many readers round numbers above 2^53. What is
// not known is null.
#include <fmt/format.h>

#include <unordered_map>

#include "analysis/listing/flags.hpp"
#include "analysis/text.hpp"
#include "common/output.hpp"
#include "iptng/script/code_text.hpp"
#include "iptng/script/printers.hpp"

namespace iptng::tools::script {
namespace {

using analysis::json_string;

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
  JsonPrinter(analysis::Locator& locator, const Style& style)
      : locator_(locator), style_(style), code_(locator, style) {}

  void print(const Line& line, replay::Output& output) override {
    output_ = &output;
    fields_ = line.event->fields;
    output_->write(R"({"event":)");
    output_->write(quoted(line.event->name));
    if (has(field::comm)) put("comm", quoted(*line.view.thread->comm));
    if (has(field::pid)) put_id("pid", line.view.thread->pid);
    if (has(field::tid)) put_id("tid", line.view.thread->tid);
    if (has(field::cpu)) put_id("cpu", line.cpu);
    if (has(field::misc)) put("misc", quoted(misc_letters(line.record)));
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
      if (line.event->is_branch()) put_names("addr_", line.addr);
    }
    if (has(field::insnlen | field::insn | field::disasm)) put_instruction(line);
    if (has(field::ip) && line.callchain != nullptr)
      put_callchain(shown_frames(line, style_, locator_));
    if (line.event->source == Event::Source::record)
      put("record", json_string(single_spaced(line.details)));
    put_sequence(line);
    output_->write("}\n");
  }

  void print_error(const replay::Sample& sample, replay::Output& output) override {
    output_ = &output;
    output_->write(R"({"event":"error")");
    put_id("pid", sample.view.thread->pid);
    put_id("tid", sample.view.thread->tid);
    put_id("cpu", sample.cpu);
    if (sample.time != 0) put_number("time", sample.time);
    put_address("ip", sample.state->from_ip);
    put_number("code", sample.state->error);
    put("message", quoted(error_message(sample)));
    output_->write("}\n");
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
    for (const std::string_view part : {{",\""}, prefix, key, {"\":"}, value}) output_->write(part);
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
    const analysis::Place place = locator_.place(address);
    if (has(field::sym)) {
      const symbols::Symbol* const symbol =
          symbols_.at(place, [&] { return locator_.perfs_symbol(place); });
      put(prefix, "sym", symbol == nullptr ? "null" : quoted(style_.name_of(*symbol)));
      if (has(field::symoff)) {
        put(prefix, "symoff",
            symbol == nullptr ? "null" : fmt::format_int(place.offset - symbol->start).c_str());
      }
    }
    if (has(field::dso))
      put(prefix, "dso", place.dso == nullptr ? "null" : quoted(place.dso->name));
  }

  void put_callchain(std::span<const uint64_t> addresses) {
    const std::string list = fmt::format(R"(["{:#x}"])", fmt::join(addresses, R"(",")"));
    put("callchain", addresses.empty() ? "[]" : list);
  }

  void put_source_line(uint64_t address) {
    const std::string text = source_line(locator_.place(address), style_);
    put("srcline", text.empty() ? "null" : quoted(text));
  }

  void put_sequence(const Line& line) {
    if (has(field::callindent) && line.event->is_branch()) {
      put_number("depth", line.depth + ((line.flags & flag::ret) != 0 ? 1 : 0));
      put_names("callee_", subject_of(line));
    }
    if (has(field::ipc) && line.ipc) {
      put("ipc", fmt::format(R"({{"instructions":{},"cycles":{}}})", line.ipc->instructions,
                             line.ipc->cycles));
    }
    if (has(field::of_branch_list | field::of_branch_code) && line.last_branches != nullptr) {
      std::string list;
      for (const TakenBranch& each : *line.last_branches) {
        list += fmt::format(R"({}["{:#x}","{:#x}"])", list.empty() ? "" : ",", each.from, each.to);
      }
      put("brstack", '[' + list + ']');
    }
    if (line.source_code != nullptr) put("srccode", quoted(line.source_code->second));
  }

  void put_instruction(const Line& line) {
    const std::span<const uint8_t> bytes = instruction_of(line, locator_);
    if (has(field::disasm) || (has(field::insn) && style_.disassembles)) {
      put("disasm", bytes.empty() ? "null" : quoted(code_.disassembly(bytes, line.ip)));
    }
    if (has(field::insnlen)) put_number("insnlen", bytes.size());
    if (has(field::insn)) put("insn", fmt::format(R"("{:02x}")", fmt::join(bytes, " ")));
  }

  analysis::Locator& locator_;
  const Style& style_;
  CodeText code_;
  replay::Output* output_ = nullptr;  // These two are of the line in hand.
  Fields fields_ = 0;
  analysis::PlaceMemo<const symbols::Symbol*> symbols_;
  std::unordered_map<uint32_t, std::string> flags_texts_;
  std::unordered_map<std::string, std::string, Hash, std::equal_to<>> quoted_;
};

}  // namespace

std::unique_ptr<Printer> json_printer(analysis::Locator& locator, const Style& style) {
  return std::make_unique<JsonPrinter>(locator, style);
}

}  // namespace iptng::tools::script
