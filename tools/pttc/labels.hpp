#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace iptng::pttc {

struct Label {
  enum class Kind { code, offset };  // An offset is in the trace or in a sideband file.

  Kind kind;
  uint64_t value;
};

// The one name space of all labels.
class Labels {
 public:
  void define(const std::string& name, Label label);

  // The label spelled `name`, or else the one spelled so in lower case.
  [[nodiscard]] Label find(std::string_view name) const;

 private:
  std::map<std::string, Label, std::less<>> labels_;
};

}  // namespace iptng::pttc
