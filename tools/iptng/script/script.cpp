// The pipeline of iptng script.
#include "iptng/script/header.hpp"
#include "iptng/script/listing.hpp"
#include "iptng/script/sequence.hpp"

namespace iptng::tools::script {

int run(const Program& program, const Settings& asked) {
  Settings settings = asked;  // The session's threads use these two to their end.
  std::optional<Events> events;
  Session session(program, settings);
  if (settings.header != Settings::Header::none)
    session.output().write(header_text(session.recording()));
  if (settings.header == Settings::Header::alone) {
    session.file().complete();
    return 0;
  }

  events.emplace(settings, session.recording());
  replay::Interest interest = settings.itrace.interest();
  interest.instruction_bytes = events->have(field::insn | field::insnlen | field::disasm);
  interest.records = !settings.records.empty();

  std::optional<Sequence> sequence;
  if (Sequence::is_needed(settings, *events)) {
    sequence.emplace(settings, *events, session.dsos());
    sequence->widen(interest);
    if (sequence->counts_hidden_samples()) {
      settings.filter.pids = std::exchange(settings.selection.pids, {});
      settings.filter.tids = std::exchange(settings.selection.tids, {});
    }
  }
  session.start(settings.itrace.decoding, interest, [&] {
    return make_listing(settings, *events, session.dsos(), sequence.has_value());
  });

  // Someone at a terminal sees lines when they are known, and never behind the progress bar.
  const bool is_watched = session.file().is_terminal();
  while (const replay::Slice* const slice = session.next()) {
    if (is_watched) session.hide_progress();
    sequence ? sequence->print(*slice, session.output()) : session.output().write(slice->bytes);
    if (is_watched) session.file().flush();
  }
  if (!settings.itrace.decoding.is_off) session.warn_if_nothing_is_selected();
  return session.finish();
}

}  // namespace iptng::tools::script
