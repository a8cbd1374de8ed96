#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pttc/arguments.hpp"
#include "pttc/files.hpp"
#include "pttc/layout.hpp"

namespace iptng::pttc {

// Carries out `@sb` directives.
class Sideband {
 public:
  // `layout` must outlive this object.
  Sideband(std::string root, const Layout& layout) : root_(std::move(root)), layout_(&layout) {}

  void apply(std::string_view directive, Arguments& arguments);

  // Of the next record in the current file.
  [[nodiscard]] uint64_t offset() { return current().bytes.size(); }

  // The last created comes first.
  [[nodiscard]] std::vector<File> files() const;

 private:
  struct Stream {
    std::string stem;
    std::string bytes = {};
    uint64_t sample_type = 0;
    bool is_pevent = false;
    bool has_records = false;
  };

  Stream& current();
  void select(std::string_view priority, Arguments& arguments);

  std::string root_;
  const Layout* layout_;
  std::vector<Stream> streams_;
  size_t current_ = 0;
};

}  // namespace iptng::pttc
