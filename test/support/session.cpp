#include "support/session.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "support/text.hpp"

namespace iptng::test {
namespace {

template <class Item>
std::string marks(const Item& item) {
  return std::string(item.truncated ? "~" : "") + (item.speculative ? "?" : "");
}

std::string text_of(const pt_insn& insn) {
  return insn.iclass == ptic_unknown ? "" : fmt::format("{:x}{}", insn.ip, marks(insn));
}

std::string text_of(const pt_block& block) {
  return block.ninsn == 0 ? "" : fmt::format("[{:x}-{:x}]{}", block.ip, block.end_ip, marks(block));
}

}  // namespace

template <class Api>
Session<Api>& Session<Api>::code(std::string_view hex_bytes, uint64_t address,
                                 const pt_asid* asid) {
  const std::string path = scratch_.write(std::to_string(++files_), hex(hex_bytes));
  if (pt_image_add_file(image(), path.c_str(), 0, UINT64_MAX, asid, address) != 0) {
    throw std::runtime_error("cannot add " + path);
  }
  return *this;
}

template <class Api>
std::string Session<Api>::go_on(int status) {
  std::string text;
  while (status >= 0) {
    if ((status & pts_event_pending) != 0) {
      pt_event event;
      status = Api::event(decoder(), &event, sizeof event);
      if (status < 0) break;
      on_event(event);
      if (!event.status_update) append(text, test::text_of(event));
      continue;
    }
    typename Api::Item item;
    status = Api::next(decoder(), &item, sizeof item);
    const std::string word = text_of(item);
    if (!word.empty()) {
      append(text, word + (status > 0 && (status & pts_eos) != 0 ? "." : ""));
    } else if (status == -pte_eos) {
      return text;
    } else {
      append(text, status < 0 ? fmt::format("@{:x}", item.ip) : "[]");
    }
  }
  append(text, error_text(status));
  return text;
}

template class Session<Insns>;
template class Session<Blocks>;

}  // namespace iptng::test
