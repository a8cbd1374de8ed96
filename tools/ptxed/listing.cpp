#include "ptxed/listing.hpp"

#include "common/trace.hpp"
#include "ptxed/event_text.hpp"

namespace iptng::tools::ptxed {

void Listing::mark_block() {
  if (settings_.quiet) return;
  char* at = put(output_.begin_line(), "[block");
  if (settings_.stat_insn || settings_.stat_blocks) at = put_hex(put(at, " "), blocks_);
  output_.end_line(put(at, "]"));
}

void Listing::print_with_columns(std::string_view lines, uint64_t offset, bool speculative) {
  std::array<char, 40> columns{};
  char* end = columns.data();
  if (settings_.offset) end = put_column(end, offset);
  if (settings_.time) end = put_column(end, time_);
  end = put_if(end, speculative, "? ");
  while (!lines.empty()) {
    const size_t size = lines.find('\n') + 1;
    output_.write({columns.data(), end});
    output_.write(lines.substr(0, size));
    lines.remove_prefix(size);
  }
}

void Listing::event(const pt_event& event, uint64_t offset) {
  time_ = event.tsc;
  if (settings_.quiet || event.status_update) return;
  char* at = put(output_.begin_line(), "[");
  if (settings_.offset) at = put_column(at, offset);
  if (settings_.event_time && event.has_tsc) at = put_column(at, event.tsc);
  output_.end_line(put(put_event(at, event, settings_.event_ip), "]"));
}

void Listing::remark(std::string_view text) {
  if (!settings_.quiet) output_.print("[{}]\n", text);
}

void Listing::error(int64_t offset, uint64_t ip, std::string_view what, int status) {
  if (offset < 0) {
    output_.print("could not determine offset: {}\n[?", error_text(static_cast<int>(offset)));
  } else {
    output_.print("[{:x}", offset);
  }
  output_.print(", {:x}: {}: {}]\n", ip, what, error_text(status));
}

void Listing::statistics() {
  if (settings_.stat_insn) output_.print("insn: {}.\n", instructions_);
  if (settings_.stat_blocks) output_.print("blocks:\t{}.\n", blocks_);
}

}  // namespace iptng::tools::ptxed
