// The options that hide lines by their thread's name, their file or their function.
#pragma once

#include "iptng/script/line.hpp"

namespace iptng::tools::script {

// A line must pass each list that is not empty.
struct Filter {
  using Names = std::set<std::string, std::less<>>;

  // Takes "a,b". An item "file://PATH" stands for the lines of that file.
  static void add_names(std::string_view text, Names& names);

  Names comms;
  Names files;    // Paths, or names without a folder.
  Names symbols;  // One that reads as hexadecimal is also an address.
  uint64_t address_range = 1;
  std::set<int32_t> pids;  // These two are mostly left to the replay.
  std::set<int32_t> tids;
};

// Applies one, for one thread of ours.
class LineFilter {
 public:
  LineFilter(const Filter& filter, const Style& style, analysis::Locator& locator);

  bool passes(const LineValues& line) {
    return line.event->fields != 0 && (is_empty_ || is_listed(line));
  }

 private:
  bool is_listed(const LineValues& line);
  bool is_listed(const analysis::Place& place);

  const Filter& filter_;
  const Style& style_;
  analysis::Locator& locator_;
  bool is_empty_;
  std::vector<uint64_t> addresses_;
};

}  // namespace iptng::tools::script
