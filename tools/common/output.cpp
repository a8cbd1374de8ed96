#include "common/output.hpp"

#include "common/program.hpp"

namespace iptng::tools {

void Output::write_through(std::string_view text) {
  for (const std::string_view part : {std::string_view(buffer_.data(), end_), text}) {
    if (!part.empty()) std::fwrite(part.data(), 1, part.size(), stream_);
  }
  end_ = buffer_.data();
  if (std::ferror(stream_)) fail_with_errno("write", name_);
}

}  // namespace iptng::tools
