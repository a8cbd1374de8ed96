#include "analysis/calls/words.hpp"

#include "analysis/calls/inlining.hpp"
#include "analysis/text.hpp"

namespace iptng::analysis::calls {

std::string heading_of(const Thread& thread, bool is_sum) {
  const std::string cpu = thread.cpu != -1 ? fmt::format(" on cpu {}", thread.cpu) : "";
  const std::string name = printable(thread.name);
  if (thread.task != 0) {
    const std::string task =
        is_sum ? "tasks on stacks of their own" : fmt::format("task {}", thread.task);
    return thread.pid == -1 ? task : fmt::format("{} (pid {}), {}", name, thread.pid, task);
  }
  if (thread.tid == -1) return "unknown thread" + cpu;
  return fmt::format("{} (pid {}, tid {}){}", name, thread.pid, thread.tid, cpu);
}

std::string_view unit_name(TimeUnit unit) {
  constexpr std::array<std::string_view, 3> names = {"ns", "ticks", "instructions"};
  return names[static_cast<size_t>(unit)];
}

std::string duration_text(uint64_t duration, TimeUnit unit) {
  if (unit != TimeUnit::nanoseconds) {
    return with_commas(duration) + (unit == TimeUnit::ticks ? " ticks" : " insns");
  }
  if (duration < 1000) return fmt::format("{} ns", duration);
  auto value = static_cast<double>(duration);
  for (const std::string_view name : {"us", "ms", "s"}) {
    value /= 1000;
    if (value >= 999.5 && name != "s") continue;
    return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, name);
  }
  return {};
}

std::string start_text(uint64_t start, TimeUnit unit) {
  return unit == TimeUnit::nanoseconds ? seconds_text(start) : std::to_string(start);
}

std::string json_members(const Thread& thread) {
  const auto id = [](int32_t number) { return number < 0 ? "null" : std::to_string(number); };
  std::string text = fmt::format(R"("comm":{},"pid":{},"tid":{})", json_string(thread.name),
                                 id(thread.pid), id(thread.tid));
  if (thread.cpu != -1) text += fmt::format(R"(,"cpu":{})", thread.cpu);
  if (thread.task != 0) text += fmt::format(R"(,"task":{})", thread.task);
  return text;
}

std::string json_members(std::string_view name) {
  if (!name.ends_with(inlined_mark)) return R"("name":)" + json_string(name);
  name.remove_suffix(inlined_mark.size());
  return fmt::format(R"("name":{},"inlined":true)", json_string(name));
}

}  // namespace iptng::analysis::calls
