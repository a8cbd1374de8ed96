#include "sideband/perf_decoder.hpp"

#include "platform/allocation.hpp"
#include "sideband/print.hpp"

namespace iptng::sideband {
namespace {

// Such as [stack], generated code, or a file that was replaced while the process ran.
bool has_no_file(std::string_view name) {
  return name.starts_with('[') || name == "//anon" ||
         name.find(" (deleted)") != std::string_view::npos;
}

}  // namespace

void PerfDecoder::add_to(Session& session, RecordReader reader, PerfSettings settings,
                         bool primary) {
  auto decoder = std::make_unique<PerfDecoder>(session, std::move(reader), std::move(settings));
  pt_sb_decoder_config config{};
  config.size = sizeof config;
  config.fetch = [](pt_sb_session*, uint64_t* tsc, void* self) {
    return static_cast<PerfDecoder*>(self)->fetch(*tsc);
  };
  config.apply = [](pt_sb_session*, pt_image** image, const pt_event* event, void* self) {
    return static_cast<PerfDecoder*>(self)->apply(image, *event);
  };
  config.print = [](pt_sb_session*, FILE* stream, uint32_t flags, void* priv) {
    const auto& self = *static_cast<PerfDecoder*>(priv);
    print_record(stream, flags, self.settings_.filename.c_str(), self.reader_.record());
    return 0;
  };
  config.dtor = [](void* self) { delete static_cast<PerfDecoder*>(self); };
  config.priv = decoder.get();
  config.primary = primary;
  session.schedule().add(config);
  std::ignore = decoder.release();
}

int PerfDecoder::fetch(uint64_t& tsc) {
  const int status = reader_.next();
  if (status == -pte_eos) {
    drained_ = true;
    if (!reader_.cut_off() || warn(ptse_lost) == 0) return status;
    return -pte_bad_file;  // The client gives up, and -pte_eos would keep us going.
  }
  if (status < 0) {
    std::ignore = report(status);  // There is no way to find the next record, whatever it says.
    return status;
  }

  tsc = reader_.record().tsc;
  // Such a record holds back all that follow it, so they are as good as lost.
  if (reader_.time_wrapped() && !std::exchange(warned_of_time_, true)) {
    if (warn(ptse_lost) < 0) return -pte_bad_config;
  }
  return 0;
}

int PerfDecoder::apply(pt_image** image, const pt_event& event) {
  if (!drained_ && reader_.record().tsc <= event.tsc) return apply_record(image);
  const int status = follow(image, event);
  return drained_ && !pending_ ? -pte_eos : status;
}

// EXIT leaves the context in place, because the process runs on in the kernel.
int PerfDecoder::apply_record(pt_image** image) {
  const perf::Record& record = reader_.record();
  const perf::Body* const body = &record.body;
  const bool primary = image != nullptr;

  if (const auto* r = std::get_if<perf::Mmap>(body)) return r->kernel ? 0 : map(*r);
  if (const auto* r = std::get_if<perf::Fork>(body)) return fork(*r);
  if (const auto* r = std::get_if<perf::Comm>(body)) {
    return r->exec ? exec(r->thread.pid, primary) : 0;
  }
  if (std::holds_alternative<perf::Lost>(*body)) return warn(ptse_lost);
  if (!primary) return 0;

  if (const auto* r = std::get_if<perf::ItraceStart>(body)) return start(r->thread.pid, *image);
  if (const auto* r = std::get_if<perf::Switch>(body))
    return note_switch(*r, record.trailer.thread);
  if (const auto* r = std::get_if<perf::Aux>(body))
    return r->truncated() ? warn(ptse_trace_lost) : 0;
  return 0;
}

int PerfDecoder::follow(pt_image** image, const pt_event& event) {
  const Location before = location_;
  location_ = location_after(event, before, settings_.kernel_start);
  const bool stayed_in_user_code = before == Location::user && location_ == Location::user;
  return image == nullptr || stayed_in_user_code ? 0 : finish_switch(*image);
}

int PerfDecoder::map(const perf::Mmap& mmap) {
  Context* const context = session_.find_or_create(mmap.thread.pid);
  if (context == nullptr) return report(-pte_nomem);
  if (mmap.filename == "[vdso]") return map_vdso(*context, mmap);
  if (has_no_file(mmap.filename)) return warn(ptse_section_lost);

  return report_failure(or_nomem([&] {
    const std::string path = settings_.sysroot + std::string(mmap.filename);
    if (context->abi == Abi::unknown) context->abi = abi_of_file(path);
    return context->map(session_.cache(), path.c_str(), mmap.pgoff, mmap.len, mmap.addr);
  }));
}

int PerfDecoder::map_vdso(Context& context, const perf::Mmap& mmap) {
  const auto vdso = settings_.vdsos.find(context.abi);
  if (vdso == settings_.vdsos.end()) return warn(-pte_bad_config);
  return report_failure(
      context.map(session_.cache(), vdso->second.c_str(), mmap.pgoff, mmap.len, mmap.addr));
}

int PerfDecoder::fork(const perf::Fork& fork) {
  if (fork.thread.pid == fork.parent.pid) return 0;  // A new thread shares its process's context.
  if (fork.thread.tid != fork.thread.pid) return report(-pte_internal);

  Context* const child = session_.create(fork.thread.pid);
  if (child == nullptr) return report(-pte_nomem);
  const Context* const parent = session_.find(fork.parent.pid);
  if (parent == nullptr) return 0;
  child->abi = parent->abi;
  return report_failure(child->copy_sections(parent->image()));
}

int PerfDecoder::exec(uint32_t pid, bool primary) {
  if (session_.create(pid) == nullptr) return report(-pte_nomem);
  return primary ? report_failure(request_switch(pid)) : 0;
}

// There is no earlier trace that the switch could come too soon for.
int PerfDecoder::start(uint32_t pid, pt_image*& image) {
  const int status = request_switch(pid);
  return status < 0 ? report(status) : finish_switch(image);
}

int PerfDecoder::note_switch(const perf::Switch& change,
                             const std::optional<perf::Thread>& sampled) {
  const std::optional<perf::Thread>& incoming = change.out ? change.other : sampled;
  if (incoming) return report_failure(request_switch(incoming->pid));
  // Where switches are CPU-wide, the record of the outgoing thread has named the incoming one.
  return change.out || change.other ? 0 : report(-pte_bad_config);
}

// Unlike the others, it leaves reporting to its caller.
int PerfDecoder::request_switch(uint32_t pid) {
  Context* const context = session_.find_or_create(pid);
  if (context == nullptr) return -pte_nomem;
  pending_ = context != current_.get() ? context->share() : nullptr;
  return 0;
}

int PerfDecoder::finish_switch(pt_image*& image) {
  if (!pending_) return 0;
  if (const int status = session_.switch_to(*pending_, image); status < 0) return report(status);
  current_ = std::move(pending_);
  return 0;
}

int PerfDecoder::report(int code) const {
  return session_.on_error(code, settings_.filename.c_str(), reader_.record().offset);
}

// If the client objects to a warning, it hears its own objection as an error, and decides again.
int PerfDecoder::warn(int code) const {
  const int objection = report(code);
  return objection == -pte_eos ? objection : report_failure(objection);
}

}  // namespace iptng::sideband
