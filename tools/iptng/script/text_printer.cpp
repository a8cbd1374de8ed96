// The lines of perf script. The fields have a fixed order:
//
//   comm pid/tid [cpu] misc time: period event: flags synth addr ip sym+symoff (dso)
//     srcline brstack ilen: insn: brstackinsn IPC:
//   |srccode
//
// except that a branch has "callindent ip sym+symoff (dso) => addr sym+symoff (dso) IPC:".
//
// Most of a line repeats the one before, or an earlier visit to its address. So those parts are
// kept as text, and a line is a few copies.
#include <fmt/format.h>

#include "analysis/listing/flags.hpp"
#include "analysis/text.hpp"
#include "common/output.hpp"
#include "iptng/script/code_text.hpp"
#include "iptng/script/printers.hpp"

namespace iptng::tools::script {
namespace {

using analysis::printable;

constexpr uint64_t second = 1'000'000'000;
constexpr std::string_view unknown = "[unknown]";

// The low `digits` decimal digits of `value`, which end at `end`. There are a multiple of three.
void put_digits(char* end, uint32_t value, int digits) {
  for (int done = 3; done <= digits; done += 3, value /= 1000) {
    put(end - done, {decimal_triples[value % 1000].data(), 3});
  }
}

// To the right in 16 columns. It needs room for 32.
char* put_in_column(char* column, uint64_t address) {
  put(column, "                ");
  put_hex(column + std::countl_zero(address | 1) / 4, address);
  return column + 16;
}

class TextPrinter final : public Printer {
 public:
  TextPrinter(analysis::Locator& locator, size_t name_width, const Style& style)
      : locator_(locator), name_width_(name_width), style_(style), code_(locator, style) {}

  void print(const Line& line, replay::Output& output) override {
    output_ = &output;
    fields_ = line.event->fields;
    const bool has_callchain = has(field::ip) && line.callchain != nullptr;
    put_beginning(line, has_callchain);
    if (has(field::flags)) put_flags(line.flags);
    if (line.event->is_branch()) {
      put_branch(line);
    } else if (line.event->source == Event::Source::record) {
      output.write(line.details);
    } else {
      put_sample(line, has_callchain);
    }
    output.put('\n');
    if (line.source_code != nullptr) [[unlikely]]
      output.write(fmt::format("|{:<8} {}\n", line.source_code->first, line.source_code->second));
  }

  void print_error(const replay::Sample& sample, replay::Output& output) override {
    output.write(fmt::format(
        " instruction trace error type 1 time {} cpu {} pid {} tid {} ip {} code {}: {}\n",
        sample.time == 0 ? "0" : analysis::seconds_text(sample.time), sample.cpu,
        sample.view.thread->pid, sample.view.thread->tid, c_hex(sample.state->from_ip),
        sample.state->error, printable(error_message(sample))));
  }

 private:
  // What the fields from comm to event depend on, but for the fraction of a second.
  struct Beginning {
    const Event* event = nullptr;
    const recording::NamedThread* thread = nullptr;
    uint64_t seconds = 0;
    uint64_t period = 0;
    int32_t cpu = 0;
    perf::RecordType record_type = perf::RecordType::none;
    uint16_t misc = 0;

    bool operator==(const Beginning&) const = default;
  };

  // Where the names of a place are in names_, and for which fields.
  struct Names {
    uint32_t start = 0;
    uint32_t size = 0;
    Fields fields = 0;
    uint32_t generation = 0;
  };

  static constexpr Fields naming_fields = field::sym | field::symoff | field::dso;
  static constexpr size_t max_names_size = 8 << 20;

  [[nodiscard]] bool has(Fields any) const { return (fields_ & any) != 0; }

  void put_branch(const Line& line) {
    if (has(field::callindent)) put_call_indent(line);
    if (has(field::ip)) {
      put_address(" ", line.ip);
      put_names(line.ip);
    }
    if (has(field::addr)) {
      put_address(" => ", line.addr);
      put_names(line.addr);
    }
    if (!has(field::ipc | field::srcline | field::insnlen | field::insn | field::disasm)) return;
    put_ipc(line);
    if (has(field::ip) && has(field::srcline)) put_source_line(line.ip);
    put_instruction(line);
  }

  [[gnu::noinline]] void put_sample(const Line& line, bool has_callchain) {
    if (has(field::synth) && !line.details.empty())
      output_->write(fmt::format("{:34}", line.details));
    if (has(field::addr)) put_address("", line.addr);
    if (has_callchain) {
      if (line.event->is_from_trace()) fields_ |= field::sym;  // So does perf.
      put_callchain(shown_frames(line, style_, locator_));
    } else if (has(field::ip)) {
      put_address(" ", line.ip);
      put_names(line.ip);
      if (has(field::srcline)) put_source_line(line.ip);
    }
    if (line.last_branches != nullptr && has(field::of_branch_list))
      put_branch_list(*line.last_branches);
    put_instruction(line);
    if (line.last_branches != nullptr && has(field::of_branch_code)) {
      output_->write(code_.path_to(line, has(field::brstackinsnlen)));
    }
    put_ipc(line);
  }

  void put_beginning(const Line& line, bool has_callchain) {
    const Beginning beginning{line.event, line.view.thread, line.time / second, line.period,
                              line.cpu,   line.record.type, line.record.misc};
    if (beginning != beginning_) [[unlikely]] {
      beginning_ = beginning;
      format_beginning(has_callchain);
    }
    // The digits go into the output, so that the text that is kept is only ever read.
    char* const start = output_->room(beginning_text_.size());
    output_->keep(put(start, beginning_text_));
    if (!has(field::time)) return;
    const auto fraction = static_cast<uint32_t>(line.time % second);
    if (style_.nanoseconds) {
      put_digits(start + fraction_end_, fraction, 9);
    } else {
      put_digits(start + fraction_end_, fraction / 1000, 6);
    }
  }

  // Widths count bytes, as in printf.
  [[gnu::noinline]] void format_beginning(bool has_callchain) {
    std::string& text = beginning_text_;
    const auto put_right = [&](std::string_view word, size_t width, std::string_view after) {
      text.append(width - std::min(width, word.size()), ' ').append(word).append(after);
    };
    const recording::NamedThread& thread = *beginning_.thread;
    const auto out = std::back_inserter(text);
    text.clear();
    if (has(field::comm)) put_right(printable(*thread.comm), has_callchain ? 0 : 16, " ");
    if (has(field::pid) && has(field::tid)) {
      fmt::format_to(out, "{:5}/{:<5} ", thread.pid, thread.tid);
    } else if (has(field::pid | field::tid)) {
      put_right(fmt::format_int(has(field::pid) ? thread.pid : thread.tid).c_str(), 5, " ");
    }
    if (has(field::cpu)) fmt::format_to(out, "[{:03}] ", beginning_.cpu);
    if (has(field::misc))
      fmt::format_to(out, "{:6}", misc_letters({beginning_.record_type, beginning_.misc}));
    if (has(field::time)) {
      put_right(fmt::format_int(beginning_.seconds).c_str(), 5,
                style_.nanoseconds ? ".000000000" : ".000000");
      fraction_end_ = text.size();
      text += ": ";
    }
    if (has(field::period)) put_right(fmt::format_int(beginning_.period).c_str(), 10, " ");
    if (has(field::event)) put_right(printable(beginning_.event->name), name_width_, ": ");
  }

  void put_address(std::string_view before, uint64_t address) {
    output_->keep(put_in_column(put(output_->room(before.size() + 32), before), address));
  }

  void put_flags(uint32_t flags) {
    std::string& text = flags_texts_[flags];
    if (text.empty()) text = fmt::format("  {:21} ", flags_text(flags));
    output_->write(text);
  }

  void put_names(uint64_t address) {
    if (has(field::sym | field::dso))
      output_->write(names_at(address, fields_ & naming_fields, known_names_));
  }

  // As " name+0x1f (file)", or some of that. Valid until the next call.
  template <class Memo>
  std::string_view names_at(uint64_t address, Fields fields, Memo& memo) {
    const analysis::Place place = locator_.place(address);
    Names& names = memo.at(place, [] { return Names{}; });
    if (names.fields != fields || names.generation != generation_) [[unlikely]]
      names = format_names(place, fields);
    return {names_.data() + names.start, names.size};
  }

  [[gnu::noinline]] Names format_names(const analysis::Place& place, Fields fields) {
    if (names_.size() > max_names_size) {
      names_.clear();
      ++generation_;
    }
    const size_t start = names_.size();
    if ((fields & field::sym) != 0) {
      const symbols::Symbol* const symbol = locator_.perfs_symbol(place);
      names_.append(" ").append(printable(symbol == nullptr ? unknown : style_.name_of(*symbol)));
      if (symbol != nullptr && (fields & field::symoff) != 0) {
        std::array<char, 16> digits;
        names_.append("+0x").append(digits.data(),
                                    put_hex(digits.data(), place.offset - symbol->start));
      }
    }
    if ((fields & field::dso) != 0) names_.append(" ").append(file_text(place.dso));
    return {static_cast<uint32_t>(start), static_cast<uint32_t>(names_.size() - start), fields,
            generation_};
  }

  // In brackets.
  const std::string& file_text(const analysis::Dso* dso) {
    constexpr size_t padded_size = 50;
    if (last_file_ != nullptr && last_file_->first == dso) return last_file_->second;
    last_file_ = &*file_texts_.try_emplace(dso).first;
    std::string& text = last_file_->second;
    if (!text.empty()) return text;
    text = printable(dso == nullptr ? unknown : dso->name);
    if (style_.pads_files) {
      text.resize(std::min(text.size(), padded_size - 1));
      text.resize(padded_size, ' ');
    }
    return text = '(' + text + ')';
  }

  // The column of what follows moves only when it must, or when it has become far too wide.
  void put_call_indent(const Line& line) {
    constexpr size_t slack = 52;
    constexpr size_t step = 32;
    if (has(field::dso) && !has(field::ip | field::addr)) {
      output_->write(file_text(locator_.place(line.ip).dso));
      output_->put('\t');
    }
    std::string_view name;
    size_t indent = 0;
    std::array<char, 32> address;
    if (const uint64_t subject = subject_of(line); subject != 0) {
      indent = 4 * (line.depth + ((line.flags & flag::ret) != 0 ? 1 : 0));
      name = names_at(subject, field::sym, subjects_).substr(1);
      if (name == unknown) name = {address.data(), put_in_column(address.data(), subject)};
    }
    const size_t size = indent + name.size();
    if (size > indent_width_ || (size != 0 && size + slack < indent_width_)) {
      indent_width_ = (size + 4 + step - 1) / step * step;
    }
    char* const start = output_->room(indent_width_);
    for (size_t done = 0; done != indent_width_; done += step) std::memset(start + done, ' ', step);
    put(start + indent, name);
    output_->keep(start + indent_width_);
  }

  // A line each.
  void put_callchain(std::span<const uint64_t> callchain) {
    output_->put('\n');
    for (const uint64_t& address : callchain) {
      const analysis::Place place = locator_.place(address);
      std::optional<symbols::SourceLine> call_site;
      if (style_.shows_inlined) call_site = put_inlined_frames(place, &address != callchain.data());
      put_address("\t", offset_or_address(place));
      put_names(address);
      if (has(field::srcline)) call_site ? put_source_line(*call_site) : put_source_line(address);
      output_->put('\n');
    }
  }

  // Returns where the outermost of them is called, if there are any.
  std::optional<symbols::SourceLine> put_inlined_frames(const analysis::Place& place,
                                                        bool is_return_address) {
    if (place.dso == nullptr || !place.dso->binary) return std::nullopt;
    symbols::Binary& binary = *place.dso->binary;
    std::optional<symbols::SourceLine> call_site;
    for (const auto& [function, source] :
         binary.frames_at(place.offset - (is_return_address ? 1 : 0))) {
      if (function->caller == nullptr || function->is_split_body) continue;
      put_address("\t", offset_or_address(place));
      if (has(field::sym))
        output_->write(' ' + printable(style_.keeps_mangling ? std::string(function->linkage_name)
                                                             : binary.name_of(*function)));
      output_->write(" (inlined)");
      if (has(field::srcline)) put_source_line(source);
      output_->put('\n');
      call_site = function->call_site;
    }
    return call_site;
  }

  void put_branch_list(std::span<const TakenBranch> branches) {
    const auto put_end = [&](uint64_t address) {
      const analysis::Place place = locator_.place(address);
      if (!has(field::brstack) && has(field::brstacksym)) {
        output_->write(names_at(address, field::sym | field::symoff, subjects_).substr(1));
      } else {
        output_->keep(put_hex(put(output_->room(18), "0x"),
                              has(field::brstack) ? address : offset_or_address(place)));
      }
      if (has(field::dso)) output_->write(file_text(place.dso));
    };
    for (const auto& [from, to, flags] : branches) {
      if (has(field::brstack) || !has(field::brstacksym)) output_->put(' ');
      put_end(from);
      output_->put('/');
      put_end(to);
      output_->write((flags & flag::in_transaction) != 0 ? "/-/X/" : "/-/-/");
      output_->write((flags & flag::abort) != 0 ? "A/0/ " : "-/0/ ");
    }
  }

  void put_ipc(const Line& line) {
    if (!line.ipc || !has(field::ipc)) return;
    const auto [instructions, cycles] = *line.ipc;
    const uint64_t hundredths = instructions * 100 / cycles;
    output_->write(fmt::format(" \t IPC: {}.{:02} ({}/{}) ", hundredths / 100, hundredths % 100,
                               instructions, cycles));
  }

  void put_source_line(const symbols::SourceLine& source) {
    const std::string_view file =
        style_.has_full_paths ? source.file : analysis::without_folder(source.file);
    output_->write(fmt::format("\n  {}:{}", printable(file), source.line));
  }

  void put_source_line(uint64_t address) {
    const std::string text = source_line(locator_.place(address), style_);
    if (text.empty()) return;
    output_->write("\n  ");
    output_->write(printable(text));
  }

  void put_instruction(const Line& line) {
    if (!has(field::insnlen | field::insn | field::disasm)) return;
    const std::span<const uint8_t> bytes = instruction_of(line, locator_);
    if (has(field::insnlen)) {
      output_->write(" ilen: ");
      output_->write(fmt::format_int(bytes.size()).c_str());
    }
    if (bytes.empty()) return;
    if (has(field::insn) && !style_.disassembles) {
      output_->write(" insn:");
      output_->keep(put_bytes(output_->room(3 * bytes.size()), bytes, " "));
    }
    if (has(field::disasm) || (has(field::insn) && style_.disassembles)) {
      output_->write("\t\t");
      output_->write(code_.disassembly(bytes, line.ip));
    }
  }

  analysis::Locator& locator_;
  size_t name_width_;
  const Style& style_;
  CodeText code_;
  replay::Output* output_ = nullptr;  // These two are of the line in hand.
  Fields fields_ = 0;

  Beginning beginning_;
  std::string beginning_text_;
  size_t fraction_end_ = 0;
  std::unordered_map<uint32_t, std::string> flags_texts_;
  analysis::PlaceMemo<Names> known_names_;
  analysis::PlaceMemo<Names> subjects_;  // Of calls, or the ends of last branches.
  std::unordered_map<const analysis::Dso*, std::string> file_texts_;
  std::pair<const analysis::Dso* const, std::string>* last_file_ = nullptr;
  size_t indent_width_ = 0;
  std::string names_;
  uint32_t generation_ = 0;  // How often that was emptied.
};

}  // namespace

std::unique_ptr<Printer> text_printer(analysis::Locator& locator, size_t name_width,
                                      const Style& style) {
  return std::make_unique<TextPrinter>(locator, name_width, style);
}

}  // namespace iptng::tools::script
