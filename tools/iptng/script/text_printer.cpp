// The lines of perf script. The fields have a fixed order:
//
//   comm pid/tid [cpu] time: period event: flags synth addr ip sym+symoff (dso)
//     srcline ilen: insn:
//
// except that the `addr` of a branch comes behind (dso), as "=> addr sym+symoff (dso)".
#include <fmt/format.h>

#include "iptng/script/flags.hpp"
#include "iptng/script/printers.hpp"

namespace iptng::tools::script {
namespace {

constexpr uint64_t second = 1'000'000'000;

class TextPrinter final : public Printer {
 public:
  TextPrinter(Output& output, Samples& samples, size_t name_width, bool nanoseconds)
      : output_(output), samples_(samples), name_width_(name_width), nanoseconds_(nanoseconds) {}

  void print(const Line& line) override {
    fields_ = line.event.fields;
    const bool has_callchain = has(field::ip) && line.callchain != nullptr;
    put_thread(line.sample, has_callchain);
    if (has(field::time)) put_time(line.time);
    if (has(field::period)) put_number(line.period, 10, " ");
    if (has(field::event)) put_right(line.event.name, name_width_, ": ");
    if (has(field::flags)) put_flags(line.flags);
    if (has(field::synth) && !line.details.empty()) put_left(line.details, 34);

    const bool has_target = line.event.is_branch && has(field::addr);
    if (has(field::addr) && !has_target) put_address("", line.addr);
    if (has_callchain) {
      put_callchain(*line.callchain);
    } else if (has(field::ip)) {
      put_place(" ", line.ip);
    }
    if (has_target) put_place(" => ", line.addr);
    if (has(field::ip) && has(field::srcline) && !has_callchain) put_source_line(line.ip);
    if (has(field::insnlen | field::insn)) put_instruction(instruction_of(line, samples_));
    output_.write("\n");
  }

  void print_error(const Sample& sample) override {
    const std::string time =
        sample.time == 0 ? "0"
                         : fmt::format("{}.{:09}", sample.time / second, sample.time % second);
    output_.print(
        " instruction trace error type 1 time {} cpu {} pid {} tid {} ip {} code {}: {}\n", time,
        sample.cpu, sample.pid, sample.tid, c_hex(sample.state->from_ip), sample.state->error,
        error_message(sample));
  }

 private:
  [[nodiscard]] bool has(Fields any) const { return (fields_ & any) != 0; }

  void put_spaces(size_t width, size_t used) {
    constexpr std::string_view spaces = "                ";
    for (; used < width; used += spaces.size()) output_.write(spaces.substr(0, width - used));
  }
  void put_left(std::string_view text, size_t width) {
    output_.write(text);
    put_spaces(width, text.size());
  }
  void put_right(std::string_view text, size_t width, std::string_view after) {
    put_spaces(width, text.size());
    output_.write(text);
    output_.write(after);
  }
  void put_number(auto number, size_t width, std::string_view after) {
    const fmt::format_int digits(number);
    put_right({digits.data(), digits.size()}, width, after);
  }

  // In 16 columns.
  void put_address(std::string_view before, uint64_t address) {
    char* const column = put(output_.begin_line(), before);
    put(column, "                ");
    put_hex(column + std::countl_zero(address | 1) / 4, address);
    output_.end_part(column + 16);
  }

  void put_thread(const Sample& sample, bool has_callchain) {
    if (has(field::comm)) put_right(sample.comm, has_callchain ? 0 : 16, " ");
    if (has(field::pid) && has(field::tid)) {
      put_number(sample.pid, 5, "/");
      const fmt::format_int digits(sample.tid);
      put_left({digits.data(), digits.size()}, 5);
      output_.write(" ");
    } else if (has(field::pid | field::tid)) {
      put_number(has(field::pid) ? sample.pid : sample.tid, 5, " ");
    }
    if (has(field::cpu)) {
      if (sample.cpu != last_cpu_) cpu_text_ = fmt::format("[{:03}] ", sample.cpu);
      last_cpu_ = sample.cpu;
      output_.write(cpu_text_);
    }
  }

  void put_time(uint64_t time) {
    if (time != last_time_) {
      time_text_ = nanoseconds_ ? fmt::format("{:5}.{:09}: ", time / second, time % second)
                                : fmt::format("{:5}.{:06}: ", time / second, time % second / 1000);
      last_time_ = time;
    }
    output_.write(time_text_);
  }

  void put_flags(uint32_t flags) {
    std::string& text = flags_texts_[flags];
    if (text.empty()) text = fmt::format("  {:21} ", flags_text(flags));
    output_.write(text);
  }

  void put_place(std::string_view before, uint64_t address) {
    put_address(before, address);
    put_names(address);
  }

  void put_names(uint64_t address) {
    if (has(field::sym)) {
      const Place place = samples_.place(address);
      output_.write(" ");
      output_.write(place.symbol == nullptr ? unknown : place.symbol->name);
      if (place.symbol != nullptr && has(field::symoff)) {
        output_.end_part(put_hex(put(output_.begin_line(), "+0x"), place.symbol_offset));
      }
    }
    if (has(field::dso)) {
      const Dso* const dso = samples_.mapping(address).dso;
      output_.write(" (");
      output_.write(dso == nullptr ? unknown : dso->name);
      output_.write(")");
    }
  }

  // A line each. perf shows offsets in the files here, and not addresses.
  void put_callchain(std::span<const uint64_t> callchain) {
    output_.write("\n");
    for (const uint64_t address : callchain) {
      const Mapping mapping = samples_.mapping(address);
      const bool is_file = mapping.dso != nullptr && mapping.dso->status != Dso::Status::no_file;
      put_address("\t", is_file ? mapping.offset_of(address) : address);
      put_names(address);
      if (has(field::srcline)) put_source_line(address);
      output_.write("\n");
    }
  }

  void put_source_line(uint64_t address) {
    const std::string text = source_line(samples_.place(address));
    if (text.empty()) return;
    output_.write("\n  ");
    output_.write(text);
  }

  void put_instruction(std::span<const uint8_t> bytes) {
    if (has(field::insnlen)) {
      output_.write(" ilen: ");
      put_number(bytes.size(), 0, "");
    }
    if (has(field::insn) && !bytes.empty()) {
      output_.end_part(put_bytes(put(output_.begin_line(), " insn:"), bytes, " "));
    }
  }

  static constexpr std::string_view unknown = "[unknown]";

  Output& output_;
  Samples& samples_;
  size_t name_width_;
  bool nanoseconds_;
  Fields fields_ = 0;  // Of the line in hand.

  // Text that seldom changes is formatted once.
  std::vector<std::string> flags_texts_ = std::vector<std::string>(flag::all + 1);
  std::optional<uint64_t> last_time_;
  std::string time_text_;
  std::optional<int32_t> last_cpu_;
  std::string cpu_text_;
};

}  // namespace

std::unique_ptr<Printer> text_printer(Output& output, Samples& samples, size_t name_width,
                                      bool nanoseconds) {
  return std::make_unique<TextPrinter>(output, samples, name_width, nanoseconds);
}

}  // namespace iptng::tools::script
