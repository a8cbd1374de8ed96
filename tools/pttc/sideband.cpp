#include "pttc/sideband.hpp"

#include <algorithm>

#include "pttc/directive.hpp"
#include "pttc/mistake.hpp"
#include "pttc/records.hpp"

namespace iptng::pttc {

void Sideband::apply(std::string_view directive, Arguments& arguments) {
  if (directive == "primary" || directive == "secondary") return select(directive, arguments);

  Stream& stream = current();
  if (append_raw(stream.bytes, directive, arguments)) return;

  stream.is_pevent = true;
  if (directive == "pevent-sample_type") {
    if (stream.has_records) {
      throw Mistake{reason::configuration, "the sample type must be set before the first record"};
    }
    stream.sample_type = read_sample_type(arguments);
    return;
  }
  stream.bytes += make_record(directive, arguments, {stream.sample_type, *layout_, root_ + ".bin"});
  stream.has_records = true;
}

std::vector<File> Sideband::files() const {
  std::vector<File> files;
  for (const Stream& stream : streams_) {
    const std::string settings = fmt::format(
        ",sample-type={:#x},time-zero=0x0,time-shift=0x0,time-mult=0x1", stream.sample_type);
    files.push_back({stream.stem + (stream.is_pevent ? settings : "") + ".sb", stream.bytes});
  }
  std::ranges::reverse(files);
  return files;
}

Sideband::Stream& Sideband::current() {
  if (streams_.empty()) {
    throw Mistake{reason::no_sideband, "primary() or secondary() must come first"};
  }
  return streams_[current_];
}

void Sideband::select(std::string_view priority, Arguments& arguments) {
  const std::string format = file_name_part(arguments.name("format"));
  const std::string source =
      arguments.accept(",") ? '-' + file_name_part(arguments.name("source")) : "";
  const std::string stem = fmt::format("{}{}-{}-{}", root_, source, format, priority);

  const auto found = std::ranges::find(streams_, stem, &Stream::stem);
  current_ = static_cast<size_t>(found - streams_.begin());
  if (found == streams_.end()) streams_.push_back({stem});
}

}  // namespace iptng::pttc
