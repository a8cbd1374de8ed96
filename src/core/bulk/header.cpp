#include "bulk/header.hpp"

#include <utility>

#include "event/lookahead.hpp"

namespace iptng::bulk {

bool keep_time(Timing& timing, const pt_packet& packet, const TscRange& period) {
  return timing.apply(packet) == 0 && period.contains(timing.time().tsc);
}

bool HeaderReader::read(Bookmark& bookmark, Asid& asid) {
  Position& at = bookmark.position;
  bookmark.last_ip = {};
  auto* known =
      std::ranges::find_if(known_, [&](const Contents& header) { return is_at(header, at); });
  if (known == known_.end()) {
    Contents header;
    if (!parse(bookmark, header)) return false;
    apply(header, asid);
    if (header.is_repeatable) known_[next_slot_++ % known_.size()] = header;
    return true;
  }
  do {
    at = skip_pads(at + known->bytes.size(), job_.config.end);
  } while (is_at(*known, at));
  apply(*known, asid);
  return !known->cbr || keep_time(bookmark.timing, *known->cbr, bounds_.period);
}

void HeaderReader::apply(const Contents& header, Asid& asid) const {
  if (job_.switches.empty())
    asid = {header.cr3.value_or(asid.cr3), header.vmcs.value_or(asid.vmcs)};
}

// It compares from the end, since all headers start alike. None is shorter than two words.
bool HeaderReader::is_at(const Contents& header, Position at) const {
  if (header.bytes.empty() || bounds_.seam - at < std::ssize(header.bytes)) return false;
  const auto differs = [&](size_t offset) {
    return load_word(at + offset) != load_word(&header.bytes[offset]);
  };
  for (size_t end = header.bytes.size(); end > 8; end -= 8) {
    if (differs(end - 8)) return false;
  }
  return !differs(0);
}

bool HeaderReader::parse(Bookmark& bookmark, Contents& header) const {
  const Position start = bookmark.position;
  Position& at = bookmark.position;
  pt_packet packet;
  if (start >= bounds_.seam || !read_packet(job_.config, at, packet) || packet.type != ppt_psb) {
    return false;
  }
  while (read_packet(job_.config, at, packet)) {
    if (packet.type == ppt_psbend) {
      header.bytes = {start, at};
      at = skip_pads(at, job_.config.end);
      // The event decoder has room for only so many events of one header.
      return header.events < WaitingList::capacity - 1;
    }
    if (!take(packet, bookmark, header)) break;
  }
  return false;
}

bool HeaderReader::take(const pt_packet& packet, Bookmark& bookmark, Contents& header) const {
  const auto& in = packet.payload;
  switch (packet.type) {
    case ppt_fup:
      header.is_repeatable = false;
      if (job_.config.errata.bdm70) {
        const int is_spurious = tracing_starts_after_header(job_.config, bookmark.position);
        if (is_spurious != 0) return is_spurious > 0;
      }
      return !bookmark.last_ip.known() && bookmark.last_ip.update(in.ip).has_value();
    case ppt_mode:
      ++header.events;
      return in.mode.leaf == pt_mol_tsx || keeps_mode(in.mode, bookmark);
    case ppt_pip: ++header.events; return !std::exchange(header.cr3, in.pip.cr3);
    case ppt_vmcs: ++header.events; return !std::exchange(header.vmcs, in.vmcs.base);
    case ppt_cbr:
      ++header.events;
      return !std::exchange(header.cbr, packet) &&
             keep_time(bookmark.timing, packet, bounds_.period);
    default:
      header.is_repeatable = false;
      return is_timing(packet.type) && keep_time(bookmark.timing, packet, bounds_.period);
  }
}

}  // namespace iptng::bulk
