#include "perf/inflater.hpp"

#include <zstd.h>
#include <zstd_errors.h>

#include "perf/failure.hpp"
#include "perf/parse.hpp"

namespace iptng::perf {
namespace {

// Real recordings shrink to between a third and a hundredth.
constexpr Limit max_expansion{1000, "bytes for each compressed one"};
constexpr uint64_t free_expansion = 32 << 20;

}  // namespace

void Inflater::feed(ByteSpan payload, const Receiver& receive) {
  if (broken_ || payload.empty()) return;
  if (!context_) {
    context_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!context_) throw std::bad_alloc();
    output_.resize(ZSTD_DStreamOutSize());
  }
  broken_ = true;  // Unless this gets to its end.
  total_in_ += payload.size();
  ZSTD_inBuffer in{payload.data(), payload.size(), 0};
  ZSTD_outBuffer out{};
  do {
    out = {output_.data(), output_.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(status) != 0) {
      throw Damaged(std::string("compressed data is damaged (") + ZSTD_getErrorName(status) + ")");
    }
    total_out_ += out.pos;
    if (total_out_ > free_expansion) max_expansion.check((total_out_ - free_expansion) / total_in_);
    pending_.insert(pending_.end(), output_.data(), output_.data() + out.pos);
    deliver(receive);
  } while (in.pos < in.size || out.pos == out.size);
  broken_ = false;
}

void Inflater::deliver(const Receiver& receive) {
  ByteSpan rest = pending_;
  while (const auto header = parse_header(rest)) {
    if (header->size < header_size) throw Damaged("a compressed record has an impossible size");
    if (header->size > rest.size()) break;
    receive(*header, rest.first(header->size).subspan(header_size));
    rest = rest.subspan(header->size);
  }
  pending_.erase(pending_.begin(), pending_.end() - std::ssize(rest));
}

}  // namespace iptng::perf
