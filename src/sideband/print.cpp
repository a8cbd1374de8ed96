#include "sideband/print.hpp"

#include <cinttypes>

namespace iptng::sideband {
namespace {

// What the two forms share: numbers in bare hex, and the titles of records.
class Form {
 public:
  explicit Form(FILE* stream) : stream_(stream) {}

 protected:
  template <class... Items>
  void put(const Items&... items) const {
    (put_one(items), ...);
  }

 private:
  void put_one(std::string_view text) const { std::fwrite(text.data(), 1, text.size(), stream_); }
  void put_one(uint64_t number) const { std::fprintf(stream_, "%" PRIx64, number); }
  void put_one(const perf::Thread& thread) const { put(thread.pid, "/", thread.tid); }

  FILE* stream_;
};

const char* title(const perf::Mmap& r) { return r.details ? "MMAP2" : "MMAP"; }
const char* title(const perf::Lost&) { return "LOST"; }
const char* title(const perf::Comm& r) { return r.exec ? "COMM.EXEC" : "COMM"; }
const char* title(const perf::Fork&) { return "FORK"; }
const char* title(const perf::Exit&) { return "EXIT"; }
const char* title(const perf::Throttle& r) { return r.lifted ? "UNTHROTTLE" : "THROTTLE"; }
const char* title(const perf::Aux& r) { return r.truncated() ? "AUX.TRUNCATED" : "AUX"; }
const char* title(const perf::ItraceStart&) { return "ITRACE_START"; }
const char* title(const perf::LostSamples&) { return "LOST_SAMPLES"; }
const char* title(const perf::Switch& r) {
  if (r.other) return r.out ? "SWITCH_CPU_WIDE.OUT" : "SWITCH_CPU_WIDE.IN";
  return r.out ? "SWITCH.OUT" : "SWITCH.IN";
}

//   PERF_RECORD_COMM  a/b, name  { a/b 30 }
class Compact : Form {
 public:
  using Form::Form;

  void body(const perf::Header& header, const perf::Unknown&) const {
    put("UNKNOWN (", static_cast<uint32_t>(header.type), ", ", header.misc, ")");
  }

  template <class Body>
  void body(const perf::Header&, const Body& body) const {
    put("PERF_RECORD_", title(body));
    fields(body);
  }

  void trailer(const perf::Trailer& t) const {
    put("  {");
    if (t.thread) put(" ", *t.thread);
    if (t.time) put(" ", *t.time);
    if (t.id) put(" ", *t.id);
    if (t.cpu) put(" cpu-", *t.cpu);
    if (t.stream_id) put(" ", *t.stream_id);
    if (t.identifier) put(" ", *t.identifier);
    put(" }");
  }

 private:
  template <class First, class... Rest>
  void list(const First& first, const Rest&... rest) const {
    put("  ", first);
    more(rest...);
  }

  template <class... Items>
  void more(const Items&... items) const {
    (put(", ", items), ...);
  }

  void fields(const perf::Mmap& r) const {
    list(r.thread, r.addr, r.len, r.pgoff);
    if (const auto& d = r.details)
      more(d->maj, d->min, d->ino, d->ino_generation, d->prot, d->flags);
    more(r.filename);
  }
  void fields(const perf::Lost& r) const { list(r.id, r.lost); }
  void fields(const perf::Comm& r) const { list(r.thread, r.comm); }
  void fields(const perf::Task& r) const { list(r.thread, r.parent, r.time); }
  void fields(const perf::Throttle& r) const { list(r.time, r.id, r.stream_id); }
  void fields(const perf::Aux& r) const { list(r.offset, r.size, r.flags); }
  void fields(const perf::ItraceStart& r) const { list(r.thread); }
  void fields(const perf::LostSamples& r) const { list(r.lost); }
  void fields(const perf::Switch& r) const {
    if (r.other) list(*r.other);
  }
};

//   PERF_RECORD_LOST
//     id: 1
//     lost: 2
class Verbose : Form {
 public:
  using Form::Form;

  void body(const perf::Header& header, const perf::Unknown&) const {
    put("UNKNOWN");
    lines("type", static_cast<uint32_t>(header.type), "misc", header.misc);
  }

  template <class Body>
  void body(const perf::Header&, const Body& body) const {
    put("PERF_RECORD_", title(body));
    fields(body);
  }

  void trailer(const perf::Trailer& t) const {
    if (t.thread) fields(*t.thread);
    if (t.time) lines("time", *t.time);
    if (t.id) lines("id", *t.id);
    if (t.cpu) lines("cpu", *t.cpu);
    if (t.stream_id) lines("stream id", *t.stream_id);
    if (t.identifier) lines("identifier", *t.identifier);
  }

 private:
  template <class Value, class... Rest>
  void lines(const char* label, const Value& value, const Rest&... rest) const {
    put("\n  ", label, ": ", value);
    if constexpr (sizeof...(rest) != 0) lines(rest...);
  }

  void fields(const perf::Thread& thread) const { lines("pid", thread.pid, "tid", thread.tid); }
  void fields(const perf::Mmap& r) const {
    fields(r.thread);
    lines("addr", r.addr, "len", r.len, "pgoff", r.pgoff);
    if (const auto& d = r.details) {
      lines("maj", d->maj, "min", d->min, "ino", d->ino, "ino_generation", d->ino_generation);
      lines("prot", d->prot, "flags", d->flags);
    }
    lines("filename", r.filename);
  }
  void fields(const perf::Lost& r) const { lines("id", r.id, "lost", r.lost); }
  void fields(const perf::Comm& r) const {
    fields(r.thread);
    lines("comm", r.comm);
  }
  void fields(const perf::Task& r) const {
    lines("pid", r.thread.pid, "ppid", r.parent.pid, "tid", r.thread.tid, "ptid", r.parent.tid);
    lines("time", r.time);
  }
  void fields(const perf::Throttle& r) const {
    lines("time", r.time, "id", r.id, "stream_id", r.stream_id);
  }
  void fields(const perf::Aux& r) const {
    lines("aux offset", r.offset, "aux size", r.size, "flags", r.flags);
  }
  void fields(const perf::ItraceStart& r) const { fields(r.thread); }
  void fields(const perf::LostSamples& r) const { lines("lost", r.lost); }
  void fields(const perf::Switch& r) const {
    if (!r.other) return;
    lines(r.out ? "next pid" : "prev pid", r.other->pid);
    lines(r.out ? "next tid" : "prev tid", r.other->tid);
  }
};

void print_prefix(FILE* stream, uint32_t flags, const char* filename, const TimedRecord& record) {
  const bool with_offset = (flags & ptsbp_file_offset) != 0;
  if (flags & ptsbp_filename) std::fprintf(stream, with_offset ? "%s:" : "%s  ", filename);
  if (with_offset) std::fprintf(stream, "%016" PRIx64 "  ", record.offset);
  if ((flags & ptsbp_tsc) && record.trailer.time) {
    std::fprintf(stream, "%016" PRIx64 "  ", record.tsc);
  }
}

template <class SomeForm>
void print_body(const SomeForm& form, const perf::Record& record) {
  std::visit([&](const auto& body) { form.body(record.header, body); }, record.body);
}

}  // namespace

void print_record(FILE* stream, uint32_t flags, const char* filename, const TimedRecord& record) {
  if (flags == 0) return;
  const bool compact = (flags & ptsbp_compact) != 0;
  const bool verbose = (flags & ptsbp_verbose) != 0;
  // The two forms of SWITCH are the same, and asking for both gives it once.
  const bool said_all = compact && record.header.type == perf::RecordType::context_switch;

  print_prefix(stream, flags, filename, record);
  if (compact) print_body(Compact(stream), record);
  if (verbose && !said_all) print_body(Verbose(stream), record);
  if (compact) Compact(stream).trailer(record.trailer);
  if (verbose) Verbose(stream).trailer(record.trailer);
  std::fputc('\n', stream);
}

}  // namespace iptng::sideband
