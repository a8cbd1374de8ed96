#include "stream/input.hpp"

#include <algorithm>
#include <utility>

namespace iptng::stream {

bool Input::extend() {
  if (rest_.empty() && !pull()) return false;
  if (size() <= appended_) {
    begin_ = rest_.data() - size();
    end_ = rest_.data() + rest_.size();
    rest_ = {};
    carried_ = false;
    return true;
  }
  if (carry_.data() + carry_.size() - end_ < static_cast<ptrdiff_t>(append_size)) carry_over();
  const size_t count = std::min(rest_.size(), append_size);
  end_ = std::copy_n(rest_.data(), count, carry_.data() + (end_ - carry_.data()));
  rest_ = rest_.subspan(count);
  appended_ += count;
  return true;
}

Input::Boundary Input::cross() {
  if (boundary_ == Boundary::gap) {
    begin_ = end_;
    accept(beyond_gap_);
  }
  return std::exchange(boundary_, Boundary::none);
}

bool Input::pull() {
  if (boundary_ != Boundary::none) return false;
  if (!carried_) carry_over();  // The chunk is valid only until the call.
  iptng_chunk chunk{};
  failure_ = get_trace_(&chunk, data_);
  if (failure_ < 0 || (chunk.len != 0 && chunk.buf == nullptr)) {
    boundary_ = Boundary::failure;
  } else if (chunk.len == 0) {
    boundary_ = Boundary::end;
  } else if (chunk.consecutive == 0 || pulled_ == 0) {
    boundary_ = Boundary::gap;
    beyond_gap_ = chunk;
  } else {
    accept(chunk);
  }
  return boundary_ == Boundary::none;
}

void Input::accept(const iptng_chunk& chunk) {
  chunk_ = chunk;
  rest_ = {chunk.buf, chunk.len};
  appended_ = 0;
  pulled_ += chunk.len;
}

// Moves the window to the start of carry_.
void Input::carry_over() {
  const size_t count = size();
  if (count != 0) std::memmove(carry_.data(), begin_, count);
  begin_ = carry_.data();
  end_ = begin_ + count;
  carried_ = true;
}

}  // namespace iptng::stream
