// ptdump: lists the packets of a trace.
#include "common/trace.hpp"
#include "ptdump/packet_text.hpp"
#include "ptdump/settings.hpp"
#include "ptdump/tracker.hpp"

namespace iptng::tools::ptdump {
namespace {

class Listing {
 public:
  Listing(const Settings& settings, const Trace& trace, Sideband& sideband, Output& output)
      : settings_(settings),
        bytes_(trace.bytes()),
        config_(trace.config(settings.config)),
        decoder_(pt_pkt_alloc_decoder(&config_)),
        sideband_(sideband),
        output_(output) {}

  void print() {
    pt_packet_decoder* const decoder = decoder_.get();
    int status = settings_.no_sync ? pt_pkt_sync_set(decoder, 0) : pt_pkt_sync_forward(decoder);
    while (status >= 0 && print_up_to_error() != -pte_eos) status = pt_pkt_sync_forward(decoder);
  }

 private:
  int print_up_to_error() {
    Tracker tracker(settings_, sideband_, output_);
    while (true) {
      uint64_t offset = 0;
      pt_pkt_get_offset(decoder_.get(), &offset);
      pt_packet packet;
      if (const int status = pt_pkt_next(decoder_.get(), &packet, sizeof packet); status < 0) {
        if (status != -pte_eos) {
          diagnose(output_, offset, "error decoding packet", error_text(status));
        }
        return status;
      }
      const Note note = tracker.track(packet, offset);
      if (!hidden(packet.type)) print_line(packet, offset, note);
    }
  }

  [[nodiscard]] bool hidden(pt_packet_type type) const {
    return settings_.quiet || (settings_.no_pad && type == ppt_pad) ||
           (settings_.no_cyc && type == ppt_cyc) || (settings_.no_timing && is_timing(type));
  }

  // A column is padded only if another follows. The name is not padded for an empty payload.
  void print_line(const pt_packet& packet, uint64_t offset, const Note& note) {
    char* at = output_.begin_line();
    if (!settings_.no_offset) at = put_column(at, offset);
    if (settings_.raw) {
      // Under erratum SKZ84 a packet can claim a byte beyond the trace.
      const size_t size = std::min<size_t>(packet.size, bytes_.size() - offset);
      at = pad(put_bytes(at, bytes_.subspan(offset, size)), at + 34);
    }

    char* const after_name = put(at, "           ");
    char* const name_end = put(at, packet_name(packet));
    at = put_payload(after_name, packet);
    const bool bare = at == after_name;
    if (note.tag.empty()) return output_.end_line(bare ? name_end : at);

    at = pad(at, (bare ? name_end + 1 : after_name) + 26);
    at = pad(put(at, note.tag), at + 5);
    output_.end_line(put(at, {note.value.data(), note.size}));
  }

  const Settings& settings_;
  std::span<const uint8_t> bytes_;
  pt_config config_;
  PacketDecoder decoder_;
  Sideband& sideband_;
  Output& output_;
};

void run(const Program& program) {
  Settings settings;
  if (!settings.parse(program)) return;
  Output output;
  Sideband sideband(settings.sideband, nullptr, output);
  const Trace trace(*settings.trace);
  trace.warn_if_unfit(program, !settings.no_sync);

  if (const int status = find_errata(settings.config); status < 0) {
    diagnose(output, 0, "failed to determine errata", error_text(status));
  }
  sideband.start();
  Listing(settings, trace, sideband, output).print();
  sideband.dump(UINT64_MAX);
  output.flush();
}

}  // namespace
}  // namespace iptng::tools::ptdump

int main(int argc, char** argv) {
  return iptng::tools::run_program(argc, argv, iptng::tools::ptdump::run);
}
