#include "analysis/diff/path.hpp"

#include "analysis/counts/fingerprint.hpp"
#include "analysis/text.hpp"
#include "symbols/function_map.hpp"

namespace iptng::analysis::diff {
namespace {

namespace flag = listing::flag;

bool is_runtime(const Dso& dso) {
  constexpr std::array<std::string_view, 8> names = {"libc.so", "libc-", "libpthread", "libdl.",
                                                     "ld-",     "ld.so", "[vdso",      "[vsyscall"};
  return dso.is_kernel || std::ranges::any_of(names, [&](std::string_view name) {
           return without_folder(dso.name).starts_with(name);
         });
}

class TurnWriter final : public replay::Formatter {
 public:
  TurnWriter(Dsos& dsos, const Scope& scope) : locator_(dsos), scope_(scope) {}

  void on_sample(const replay::Sample& sample, replay::Output& output) override {
    if (sample.state == nullptr) return;
    const iptng_state& state = *sample.state;
    if (state.error != 0 || sample.follows_gap) {
      output.emplace<Turn>(sample.view, sample.time, listing::TakenBranch{state.from_ip}, Turn::gap,
                           Turn::gap, uint8_t{0}, false);
    }
    if ((state.types & iptng_state_branch) == 0) return;
    locator_.look_at(sample.view);
    const Place target = locator_.place(state.to_ip);
    const Turn turn{
        sample.view,
        sample.time,
        {state.from_ip, state.to_ip, listing::flags_of(state, false)},
        key_of(locator_.place(state.from_ip)),
        key_of(target),
        state.insn.length,
        !scope_.functions.empty() && starts_.at(target, [&] { return is_asked_for(target); })};
    const bool changes_stack =
        (turn.branch.flags & (flag::call | flag::ret | flag::trace_begin)) != 0;
    if (changes_stack || turn.starts_path || turn.source != Turn::outside ||
        turn.target != Turn::outside)
      output.put(turn);
  }

 private:
  struct Known {
    uint64_t base = Turn::outside;  // Stands for its build.
    std::unique_ptr<symbols::FunctionMap> functions;
  };

  // Generated code is elsewhere in each run, and so cannot be compared.
  Known& known(const Dso& dso) {
    const auto [entry, is_new] = dsos_.try_emplace(&dso);
    const bool is_generated =
        dso.status == Dso::Status::no_file || without_folder(dso.name).starts_with("jitted-");
    if (is_new && !is_generated && (scope_.has_runtime || !is_runtime(dso))) {
      const std::string build_id = dso.binary ? dso.binary->build_id() : "";
      entry->second.base =
          counts::Fingerprint().add(build_id.empty() ? without_folder(dso.name) : build_id).value();
    }
    return entry->second;
  }

  uint64_t key_of(const Place& place) {
    if (place.dso == nullptr) return Turn::outside;
    if (place.dso != last_dso_) last_base_ = known(*(last_dso_ = place.dso)).base;
    return last_base_ != Turn::outside ? last_base_ + place.offset : Turn::outside;
  }

  bool is_asked_for(const Place& place) {
    if (place.dso == nullptr || (!place.dso->is_listed && !place.dso->binary)) return false;
    symbols::Binary* const binary = place.dso->binary.get();
    auto& functions = known(*place.dso).functions;
    if (!functions)
      functions = std::make_unique<symbols::FunctionMap>(
          binary != nullptr ? binary->symbols() : locator_.dsos().listed_symbols(*place.dso),
          binary);
    const auto span = functions->at(place.offset);
    return span.entry == place.offset &&
           std::ranges::any_of(scope_.functions, [&](const std::string& pattern) {
             return span.symbol != nullptr
                        ? functions->matches(*span.symbol, pattern)
                        : symbols::matches(
                              symbols::name_by_place(place.dso->name, binary, place.offset),
                              pattern);
           });
  }

  Locator locator_;
  const Scope& scope_;
  std::unordered_map<const Dso*, Known> dsos_;
  const Dso* last_dso_ = nullptr;
  uint64_t last_base_ = Turn::outside;
  PlaceMemo<bool> starts_;
};

}  // namespace

std::unique_ptr<replay::Formatter> Paths::make_formatter(Dsos& dsos, const Scope& scope) {
  return std::make_unique<TurnWriter>(dsos, scope);
}

void Paths::follow(const replay::Slice& slice) {
  const recording::NamedThread* named = nullptr;
  Thread* thread = nullptr;
  for (std::string_view bytes = slice.bytes; !bytes.empty();) {
    const auto turn = replay::take<Turn>(bytes);
    const auto& [from, to, flags] = turn.branch;
    if (thread == nullptr || turn.view.thread != named)
      thread = &threads_[(named = turn.view.thread)->number];

    const bool is_instructions =
        (flags & (flag::async | flag::trace_begin)) == 0 && thread->interrupted_at == 0;
    const bool is_compared = turn.source != Turn::outside || turn.target != Turn::outside;
    if (is_instructions && is_compared && (thread->has_started || !waits_for_call_))
      visit_(turn, thread->stack);
    thread->has_started |= turn.starts_path;
    thread->stack.follow(turn.branch, turn.size);

    if (to == thread->interrupted_at || to < recording::kernel_start) {
      thread->interrupted_at = 0;
    } else if ((flags & flag::async) != 0 && thread->interrupted_at == 0) {
      thread->interrupted_at = from;
    }
  }
}

}  // namespace iptng::analysis::diff
