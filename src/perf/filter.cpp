#include "perf/filter.hpp"

#include <algorithm>
#include <charconv>

#include "perf/failure.hpp"

namespace iptng::perf {
namespace {

class FilterText {
 public:
  explicit FilterText(std::string_view text) : rest_(text) {}

  bool at_end() {
    skip(" ,");
    return rest_.empty();
  }

  bool take(std::string_view mark) {
    skip(" ");
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(mark.size());
    return true;
  }

  std::string_view word() {
    skip(" ");
    const std::string_view text = rest_.substr(0, rest_.find_first_of(" ,"));
    rest_.remove_prefix(text.size());
    return text;
  }

  bool number(uint64_t& value) {
    const int base = take("0x") || take("0X") ? 16 : 10;
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    return error == std::errc{};
  }

 private:
  void skip(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(characters), rest_.size()));
  }

  std::string_view rest_;
};

}  // namespace

std::optional<std::vector<Filter>> parse_filters(std::string_view text) {
  std::vector<Filter> filters;
  for (FilterText in(text); !in.at_end();) {
    if (filters.size() == max_filters.most) return std::nullopt;
    Filter& filter = filters.emplace_back();
    const std::string_view action = in.word();
    filter.enables = action == "filter" || action == "start";
    if (!filter.enables && action != "stop" && action != "tracestop") return std::nullopt;
    if (!in.number(filter.start)) return std::nullopt;
    if (in.take("/") && !in.number(filter.size)) return std::nullopt;
    if (in.take("@")) filter.path = in.word();
  }
  return filters;
}

bool is_filtered_out(const std::vector<Filter>& filters, std::string_view path, uint64_t offset) {
  bool some_enable = false;
  bool enabled = false;
  for (const Filter& filter : filters) {
    const bool inside =
        filter.path == path && offset >= filter.start && offset - filter.start < filter.size;
    if (inside && !filter.enables) return true;
    some_enable = some_enable || filter.enables;
    enabled = enabled || inside;
  }
  return some_enable && !enabled;
}

}  // namespace iptng::perf
