#include "iptng/script/filter.hpp"

#include <charconv>

#include "analysis/text.hpp"
#include "common/input_file.hpp"

namespace iptng::tools::script {
namespace {

// Calls `visit` with each item that is not blank, without the spaces around it.
template <class Visit>
void for_each_item(std::string_view text, char separator, Visit visit) {
  constexpr std::string_view blanks = " \t\r";
  while (!text.empty()) {
    std::string_view item = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(item.size() + 1, text.size()));
    item = item.substr(0, item.find_last_not_of(blanks) + 1);
    if (!item.empty()) visit(item.substr(item.find_first_not_of(blanks)));
  }
}

}  // namespace

void Filter::add_names(std::string_view text, Names& names) {
  constexpr std::string_view scheme = "file://";
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  const bool was_empty = names.empty();
  for_each_item(text, ',', [&](std::string_view item) {
    if (!item.starts_with(scheme)) return void(names.emplace(item));
    InputFile file(std::string(item.substr(scheme.size())));
    const auto bytes = file.load();
    std::string_view lines(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (lines.starts_with(byte_order_mark)) lines.remove_prefix(byte_order_mark.size());
    for_each_item(lines, '\n', [&](std::string_view line) { names.emplace(line); });
  });
  if (was_empty && names.empty()) fail("the list '{}' has no names", text);
}

LineFilter::LineFilter(const Filter& filter, const Style& style, analysis::Locator& locator)
    : filter_(filter),
      style_(style),
      locator_(locator),
      is_empty_(filter.comms.empty() && filter.files.empty() && filter.symbols.empty() &&
                filter.pids.empty() && filter.tids.empty()) {
  for (std::string_view item : filter.symbols) {
    if (item.starts_with("0x") || item.starts_with("0X")) item.remove_prefix(2);
    uint64_t address = 0;
    const auto [end, error] = std::from_chars(item.data(), item.data() + item.size(), address, 16);
    if (error == std::errc() && end == item.data() + item.size()) addresses_.push_back(address);
  }
}

bool LineFilter::is_listed(const LineValues& line) {
  const auto admits = [](const auto& list, const auto& value) {
    return list.empty() || list.contains(value);
  };
  const recording::NamedThread& thread = *line.view.thread;
  return admits(filter_.comms, *thread.comm) && admits(filter_.pids, thread.pid) &&
         admits(filter_.tids, thread.tid) && is_listed(locator_.place(line.ip));
}

bool LineFilter::is_listed(const analysis::Place& place) {
  if (!filter_.files.empty()) {
    if (place.dso == nullptr) return false;
    const std::string& path = place.dso->name;
    if (!filter_.files.contains(path) && !filter_.files.contains(analysis::without_folder(path)))
      return false;
  }
  if (filter_.symbols.empty()) return true;
  const symbols::Symbol* const symbol = locator_.perfs_symbol(place);
  return (symbol != nullptr && filter_.symbols.contains(style_.name_of(*symbol))) ||
         std::ranges::any_of(addresses_, [&](uint64_t start) {
           return place.address - start < filter_.address_range;
         });
}

}  // namespace iptng::tools::script
