#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "pttc/arguments.hpp"

namespace iptng::pttc {

// `@pt label: name(arguments)` or the same with `@sb`, found in a comment.
class Directive {
 public:
  // Finding one never fails, since expected output may look like a broken directive.
  static std::optional<Directive> find(std::string_view comment);

  [[nodiscard]] bool is_sideband() const { return sideband_; }
  [[nodiscard]] bool starts_expectation() const { return !sideband_ && name_ == ".exp"; }

  // Both are in lower case.
  [[nodiscard]] const std::optional<std::string>& label() const { return label_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  // Checks the form of the whole directive. The result points into the comment.
  [[nodiscard]] Arguments arguments() const;

 private:
  Directive(bool sideband, std::string_view text);

  bool sideband_;
  std::optional<std::string> label_;
  std::string name_;
  std::string_view tail_;  // From the opening parenthesis on.
};

// Carries out `raw-8` to `raw-64`, which trace and sideband share. False for any other name.
bool append_raw(std::string& bytes, std::string_view name, Arguments& arguments);

}  // namespace iptng::pttc
