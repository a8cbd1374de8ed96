// ptseg: finds the PSB segment around an offset in a trace.
#include <optional>

#include "common/options.hpp"
#include "common/trace.hpp"

namespace iptng::tools {
namespace {

struct Segment {
  uint64_t begin;
  uint64_t end;
};

Segment segment_around(const Trace& trace, uint64_t offset) {
  const pt_config config = trace.config();
  const PacketDecoder decoder(pt_pkt_alloc_decoder(&config));
  const auto position = [&] {
    uint64_t at = 0;
    pt_pkt_get_offset(decoder.get(), &at);
    return at;
  };

  // A backward search can miss a PSB that it starts in, so it starts a PSB's length further on.
  Segment segment{0, trace.bytes().size()};
  pt_pkt_sync_set(decoder.get(), std::min(offset + 16, segment.end));
  while (pt_pkt_sync_backward(decoder.get()) >= 0) {
    if (position() > offset) continue;
    segment.begin = position();
    break;
  }
  pt_pkt_sync_set(decoder.get(), segment.begin);
  if (pt_pkt_sync_forward(decoder.get()) >= 0) segment.end = position();
  return segment;
}

void ptseg(const Program& program) {
  std::optional<std::string_view> operand;
  const Options options(program, "FILE:OFFSET",
                        "Prints the range of the PSB segment around an offset in an Intel PT "
                        "trace.\nFILE may be a pipe, or - for standard input.");
  const auto take_operand = [&](std::string_view word) {
    if (operand) fail("trailing junk: {}", word);
    operand = word;
  };
  if (!options.parse(take_operand)) return;
  if (!operand) fail("missing ptfile");

  const auto [path, offset] = Numbered(*operand);
  const size_t colon = operand->rfind(':');
  if (colon >= operand->size() - 1 || operand->empty()) fail("missing file offset: {}", *operand);
  if (!offset) fail("bad file offset: {}", operand->substr(colon + 1));
  if (path.empty()) fail("missing file name: {}", *operand);

  const Trace trace({path});
  if (*offset > trace.bytes().size()) fail_beyond_end(path, *offset, trace.bytes().size());
  trace.warn_if_unfit(program);
  const auto [begin, end] = segment_around(trace, *offset);
  fmt::print("{:#x}-{:#x} (offset: {:#x}, size: {:#x})\n", begin, end, *offset - begin,
             end - begin);
}

}  // namespace
}  // namespace iptng::tools

int main(int argc, char** argv) {
  return iptng::tools::run_program(argc, argv, iptng::tools::ptseg);
}
