// ptxed: lists the instructions and events of a trace.
#include "common/trace.hpp"
#include "ptxed/decoders.hpp"
#include "ptxed/listing.hpp"
#include "x86/instruction.hpp"

namespace iptng::tools::ptxed {
namespace {

// Drives a decoder through a whole trace, errors included.
template <class Api>
class Decoding {
 public:
  Decoding(const pt_config& config, const Settings& settings, const Code& code, Sideband& sideband,
           Listing& listing)
      : settings_(settings),
        code_(code),
        sideband_(sideband),
        listing_(listing),
        decoder_(Api::alloc(&config)) {
    Api::set_image(decoder(), code.image());
  }

  void run() {
    int64_t last_failure = 0;
    while (true) {
      block_ = {};
      const int status = Api::sync_forward(decoder());
      if (status == -pte_eos) return;
      if (status >= 0) {
        if (!decode_to_next_sync(status)) return;
        continue;
      }
      report("sync error", status);
      if (offset() <= last_failure) return;
      last_failure = offset();
    }
  }

 private:
  [[nodiscard]] auto* decoder() const { return decoder_.get(); }

  // Negative if there is none.
  [[nodiscard]] int64_t offset() const {
    uint64_t offset = 0;
    const int status = Api::get_offset(decoder(), &offset);
    return status < 0 ? status : static_cast<int64_t>(offset);
  }

  [[nodiscard]] uint64_t offset_to_show() const {
    return settings_.offset || settings_.check ? static_cast<uint64_t>(offset()) : 0;
  }

  // Returns false if the trace has ended.
  bool decode_to_next_sync(int status) {
    do {
      status = decode_to_error(status);
      if (status == -pte_eos) return false;
      report("error", status);
    } while (settings_.resync_on_error && (status = resync()) >= 0);
    return true;
  }

  int decode_to_error(int status) {
    while (status >= 0) {
      if (status & pts_event_pending) {
        status = take_event();
      } else if (status & pts_eos) {
        if (!(status & pts_ip_suppressed)) listing_.remark("end of trace");
        return -pte_eos;
      } else {
        const uint64_t before = offset_to_show();
        status = Api::next(decoder(), block_);
        listing_.block(block_, before, [this] { return offset(); });
      }
    }
    return status;
  }

  int take_event() {
    const uint64_t before = offset_to_show();
    pt_event event;
    const int status = Api::event(decoder(), &event, sizeof event);
    if (status < 0) return status;
    listing_.event(event, before);
    if (pt_image* const image = sideband_.apply(event)) Api::set_image(decoder(), image);
    return status;
  }

  int resync() {
    int status = 0;
    while ((status = Api::resync(decoder())) == -pte_event_ignored) {
      if ((status = take_event()) < 0) break;
    }
    if (status < 0) {
      report("resync error", status);
    } else if (status & pts_ip_suppressed) {
      listing_.remark("disabled");
    }
    return status;
  }

  void report(std::string_view what, int status) {
    listing_.error(offset(), failing_address(status), what, status);
  }

  // A branch that the trace does not fit is itself at fault. Otherwise it is what would come next.
  [[nodiscard]] uint64_t failing_address(int status) const {
    if (block_.ninsn == 0) return block_.ip;
    if (status == -pte_bad_query) return block_.end_ip;
    const Fetched last = code_.fetch(block_, block_.end_ip);
    return x86::decode(last.bytes(), block_.mode).target(block_.end_ip);
  }

  const Settings& settings_;
  const Code& code_;
  Sideband& sideband_;
  Listing& listing_;
  Owned<typename Api::Decoder, Api::free> decoder_;
  pt_block block_{};  // The latest since the last PSB search.
};

void run(const Program& program) {
  Settings settings;
  if (!settings.parse(program)) return;
  const Trace trace(*settings.trace);
  Output output;
  Code code(program, settings);
  Sideband sideband(settings.sideband, code.cache(), output);
  code.load(sideband.kernel_image());
  trace.warn_if_unfit(program);

  Listing listing(settings, code, output);
  if (const int status = find_errata(settings.config); status < 0) {
    listing.error(0, 0, "config error", status);
  }
  sideband.start();
  const pt_config config = trace.config(settings.config);
  if (settings.insn_decoder) {
    Decoding<InsnApi>(config, settings, code, sideband, listing).run();
  } else {
    Decoding<BlockApi>(config, settings, code, sideband, listing).run();
  }
  listing.statistics();
  output.flush();
}

}  // namespace
}  // namespace iptng::tools::ptxed

int main(int argc, char** argv) {
  return iptng::tools::run_program(argc, argv, iptng::tools::ptxed::run);
}
