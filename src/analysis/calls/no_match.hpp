// Why the user's names have selected no call.
#pragma once

#include <set>

#include "analysis/calls/functions.hpp"

namespace iptng::analysis::calls {

// Collects the functions that the user may have meant by a pattern.
class NearNames {
 public:
  explicit NearNames(std::string_view pattern);

  void consider(symbols::FunctionMap& map, const symbols::Symbol& symbol);

  // The nearest few, with commas between them. It is empty if none is near.
  [[nodiscard]] std::string text() const;

 private:
  std::string typed_;
  std::set<std::pair<size_t, std::string>> by_distance_;
};

// Sentences on each pattern that matches no function that ran. The replay has ended.
std::vector<std::string> explain_no_match(Functions& functions,
                                          const std::vector<std::string>& patterns);

// The functions that are asked for and have run, and of which there are also inlined copies.
std::vector<std::string> also_inlined(Functions& functions,
                                      const std::vector<std::string>& patterns);

// Whether one of the patterns matches nothing that has run, but a function that is inlined.
bool is_only_inlined(Functions& functions, const std::vector<std::string>& patterns);

}  // namespace iptng::analysis::calls
