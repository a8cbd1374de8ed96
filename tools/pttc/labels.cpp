#include "pttc/labels.hpp"

#include "pttc/mistake.hpp"
#include "pttc/text.hpp"

namespace iptng::pttc {

void Labels::define(const std::string& name, Label label) {
  constexpr size_t longest = 255;
  if (name.size() > longest) {
    throw Mistake{reason::long_label, "'{:.20}...' has over {} characters", name, longest};
  }
  if (!labels_.emplace(name, label).second) {
    throw Mistake{reason::duplicate_label, "'{}' is already defined", name};
  }
}

Label Labels::find(std::string_view name) const {
  if (name.empty()) throw Mistake{reason::no_label, "a label's name must follow '%'"};
  const auto found = find_name(labels_, name);
  if (found == labels_.end()) throw Mistake{reason::no_label, "'{}' is not defined", name};
  return found->second;
}

}  // namespace iptng::pttc
