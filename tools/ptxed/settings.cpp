#include "ptxed/settings.hpp"

#include <array>

#include "common/trace.hpp"

namespace iptng::tools::ptxed {
namespace {

// The two decoders keep their flags in one union, so these wait until the decoder is chosen.
struct DecoderFlags {
  void add_to(Options& options) {
    options.flag("--event:tick", "report changes of time as events", ticks);
    options.flag("--event:iflags", "report changes of the interrupt flag", iflags);
    options.flag("--block:end-on-call", "end blocks at calls too", end_on_call);
    options.flag("--block:end-on-jump", "end blocks at jumps too", end_on_jump);
    options.flag("--block:keep-tcal-on-ovf", "keep the length of a cycle across overflows",
                 block_keeps_tcal);
    options.flag("--insn:keep-tcal-on-ovf", "the same for the instruction decoder",
                 insn_keeps_tcal);
  }

  [[nodiscard]] pt_conf_flags for_decoder(bool insn_decoder) const {
    pt_conf_flags flags{{.reserved = {}}};
    if (insn_decoder) {
      flags.variant.insn = {ticks, insn_keeps_tcal, iflags};
    } else {
      flags.variant.block = {end_on_call, ticks, end_on_jump, block_keeps_tcal, iflags};
    }
    return flags;
  }

  bool ticks = false;
  bool iflags = false;
  bool end_on_call = false;
  bool end_on_jump = false;
  bool block_keeps_tcal = false;
  bool insn_keeps_tcal = false;
};

void add_filter_options(Options& options, pt_conf_addr_filter& filter) {
  const std::array bounds = {&filter.addr0_a, &filter.addr0_b, &filter.addr1_a, &filter.addr1_b,
                             &filter.addr2_a, &filter.addr2_b, &filter.addr3_a, &filter.addr3_b};
  for (size_t n = 0; n < 4; ++n) {
    const std::string name = fmt::format("--filter:addr{}_", n);
    options.number(name + "cfg N", "the range's kind: 1 was traced, 2 stopped tracing", 15,
                   [&filter, n](uint64_t kind) { filter.config.addr_cfg |= kind << (4 * n); });
    options.number(name + "a ADDRESS", "its first address", *bounds[2 * n]);
    options.number(name + "b ADDRESS", "its last address", *bounds[2 * n + 1]);
  }
}

void add_output_options(Options& options, Settings& settings) {
  options.flag("-q, --quiet", "print no instructions and no events", settings.quiet);
  options.flag("--no-inst", "print addresses without disassembly", settings.no_inst);
  options.flag("--att", "disassemble in AT&T syntax", settings.att);
  options.flag("--raw-insn", "show each instruction's bytes", settings.raw_insn);
  options.flag("--offset", "show the offset in the trace", settings.offset);
  options.flag("--time", "show the latest event's time on instructions", settings.time);
  options.flag("--event:time", "show the time on events", settings.event_time);
  options.flag("--event:ip", "show addresses on events", settings.event_ip);
  options.flag("--block:show-blocks", "mark the start of each block", settings.show_blocks);
  options.flag("--check", "compare the decoder's results with the disassembler's", settings.check);
  options.flag("-v, --verbose", "list the segments of ELF files", settings.verbose);
  options.flag("--stat:insn", "print the number of instructions", settings.stat_insn);
  options.flag("--stat:blocks", "print the number of blocks", settings.stat_blocks);
}

}  // namespace

bool Settings::parse(const Program& program) {
  Options options(program, "[OPTION]... --pt FILE[:FROM[-TO]]",
                  "Lists the instructions that an Intel PT trace says were executed.");
  const auto take_code = [this](CodeSource::Kind kind) {
    return [this, kind](std::string_view text) { code.push_back({kind, text}); };
  };

  options.heading("Input");
  options.value("--pt FILE[:FROM[-TO]]", "the trace; it may be a pipe, or - for standard input",
                [this](std::string_view range) {
                  if (trace) fail("duplicate pt sources: {}", range);
                  trace = parse_file_range(range);
                });
  options.value("--elf FILE[:BASE]", "code from an ELF file", take_code(CodeSource::Kind::elf));
  options.value("--raw FILE[:FROM[-TO]]:BASE", "code from any file, loaded at BASE",
                take_code(CodeSource::Kind::raw));

  options.heading("Output");
  add_output_options(options, *this);
  bool stat = false;
  options.flag("--stat", "print both numbers, as far as the decoder has them", stat);

  options.heading("Decoding");
  options.flag("--block-decoder", "decode a block at a time (the default)",
               [this] { insn_decoder = false; });
  options.flag("--insn-decoder", "decode an instruction at a time", insn_decoder);
  options.flag("--resync-on-error", "after an error, do not wait for a PSB", resync_on_error);
  options.number("--iscache-limit BYTES", "bound the memory for idle code", UINT64_MAX,
                 [this](uint64_t limit) { iscache_limit = limit; });
  DecoderFlags flags;
  flags.add_to(options);

  add_recording_options(options, config);
  add_filter_options(options, config.addr_filter);
  sideband.add_to(options, take_code(CodeSource::Kind::kcore));
  options.flag("--sb:switch", "print context switches", sideband.show_switches);

  if (!options.parse([](std::string_view word) { fail("unknown option: {}", word); })) return false;
  if (!trace) fail("no pt file");
  config.flags = flags.for_decoder(insn_decoder);
  if (insn_decoder) show_blocks = false;
  if (stat && !stat_insn && !stat_blocks) {
    stat_insn = true;
    stat_blocks = !insn_decoder;
  }
  return true;
}

}  // namespace iptng::tools::ptxed
