// A mangled name can refer to its own parts, so that a few hundred bytes stand for gigabytes. Most
// such names are stopped by the length of the result. But libiberty also walks a name without
// printing: in search of a parameter pack, or when it backtracks in a conversion operator. It has
// no limit for that, and no hook. So a timer of the thread's processor time interrupts it.
//
// Jumping out is safe, since with a callback its C++ demangler keeps all state on the stack, and
// calls nothing that takes a lock.
#include "symbols/demangle.hpp"

#include <unistd.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <ctime>
#include <vector>

#define HAVE_DECL_BASENAME 1  // Or libiberty declares it, unlike the C library.
#include <libiberty/demangle.h>

namespace iptng::symbols {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_name_length = 1 << 16;
constexpr std::chrono::nanoseconds max_time = 50ms;  // The longest real names take 1 ms.

// Each reference ends in an underscore, and at most doubles the work. Most names have so few that
// they can do without the timer's two system calls.
constexpr ptrdiff_t harmless_references = 12;

thread_local sigjmp_buf* way_out = nullptr;

void leave_demangler(int /*signal*/) {
  if (way_out != nullptr) siglongjmp(*way_out, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
}

// Of one thread.
class ProcessorTimer {
 public:
  ProcessorTimer() {
    struct sigaction action {};
    action.sa_handler = leave_demangler;
    action.sa_flags = SA_NODEFER | SA_RESTART;
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGVTALRM;
    event._sigev_un._tid = gettid();
    exists_ = sigaction(SIGVTALRM, &action, nullptr) == 0 &&
              timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
  }
  ProcessorTimer(const ProcessorTimer&) = delete;
  ProcessorTimer& operator=(const ProcessorTimer&) = delete;
  ~ProcessorTimer() {
    if (exists_) timer_delete(timer_);
  }

  // Less than a second, or 0 to stop it. Returns what was left.
  std::chrono::nanoseconds set(std::chrono::nanoseconds time) {
    const itimerspec wanted{{}, {0, time.count()}};
    itimerspec left{};
    if (!exists_ || timer_settime(timer_, 0, &wanted, &left) != 0) return max_time;
    return std::chrono::nanoseconds(left.it_value.tv_nsec);
  }

 private:
  timer_t timer_{};
  bool exists_ = false;
};

// It allocates nothing while the demangler runs.
struct Result {
  static void append(const char* text, size_t count, void* to) {
    auto& result = *static_cast<Result*>(to);
    if (count > max_name_length - result.size) leave_demangler(0);
    std::memcpy(result.text.data() + result.size, text, count);
    result.size += count;
  }

  std::vector<char> text = std::vector<char>(max_name_length);
  size_t size = 0;
};

bool run(decltype(rust_demangle_callback) demangler, const std::string& name, int options,
         Result& result) {
  sigjmp_buf here;
  result.size = 0;
  if (sigsetjmp(here, 0) != 0) {  // NOLINT(modernize-avoid-setjmp-longjmp)
    way_out = nullptr;
    return false;
  }
  way_out = &here;
  const bool is_valid = demangler(name.c_str(), options, Result::append, &result) != 0;
  way_out = nullptr;
  return is_valid;
}

// Rust's demangler allocates, and so must not be interrupted. Its one silent loop counts through
// the lifetimes of a function type or trait object, "FG" or "DG" and a number in base 62.
bool binds_too_many_lifetimes(std::string_view name) {
  constexpr size_t max_digits = 2;
  if (!name.starts_with("_R")) return false;
  for (size_t at = 0; (at = name.find('G', at + 1)) != std::string_view::npos;) {
    if (name[at - 1] != 'F' && name[at - 1] != 'D') continue;
    const size_t end = name.find('_', at);
    if (end == std::string_view::npos) return false;
    if (end - at - 1 > max_digits) return true;
  }
  return false;
}

bool demangle_cpp(const std::string& name, int options, Result& result,
                  std::chrono::nanoseconds* time) {
  if (std::ranges::count(name, '_') <= harmless_references) {
    return run(cplus_demangle_v3_callback, name, options, result);
  }
  thread_local ProcessorTimer timer;
  timer.set(max_time);
  const bool is_valid = run(cplus_demangle_v3_callback, name, options, result);
  const std::chrono::nanoseconds left = timer.set(0ns);
  if (time != nullptr) *time = max_time - left;
  return is_valid;
}

// Takes a dot and digits off the end, if they are there.
std::string_view without_number(std::string_view name) {
  const size_t dot = name.find_last_not_of("0123456789");
  const bool has_number =
      dot != std::string_view::npos && dot + 1 < name.size() && name[dot] == '.';
  return has_number ? name.substr(0, dot) : name;
}

}  // namespace

std::string demangle(std::string_view linkage_name, Detail detail, std::chrono::nanoseconds* time) {
  if (!linkage_name.starts_with('_') || binds_too_many_lifetimes(linkage_name)) {
    return std::string(linkage_name);
  }
  thread_local Result result;
  std::string name(linkage_name.substr(0, linkage_name.find('@')));
  // Rust comes first, since its older names are also valid in C++.
  bool is_valid = run(rust_demangle_callback, name, DMGL_NO_OPTS, result);
  if (!is_valid && detail == Detail::signature) {
    name = name.substr(0, name.find('.'));  // Or a clone would say that it is one.
    is_valid = demangle_cpp(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, result, time);
  } else if (!is_valid) {
    is_valid = demangle_cpp(name, DMGL_NO_OPTS, result, time);
  }
  return is_valid ? std::string(result.text.data(), result.size) : std::string(linkage_name);
}

std::string without_template_arguments(std::string_view name) {
  constexpr std::string_view word = "operator";
  std::string plain;
  size_t depth = 0;
  while (!name.empty()) {
    size_t size = 1;
    if (name.starts_with(word)) {  // Its symbol is no bracket.
      size = std::min(name.find_first_not_of("<>=-", word.size()), name.size());
    } else if (name.starts_with("[abi:") || name.starts_with(" <")) {
      name.remove_prefix(name[0] == ' ' ? 1 : std::min(name.find(']'), name.size() - 1) + 1);
      continue;
    } else if (name[0] == '<' && (depth != 0 || !plain.empty())) {  // Rust's may start with one.
      ++depth;
    }
    if (depth == 0) plain += name.substr(0, size);
    if (name[0] == '>' && depth != 0) --depth;
    name.remove_prefix(size);
  }
  if (plain.ends_with("::")) plain.resize(plain.size() - 2);  // Rust writes f::<u8>.
  return plain;
}

std::optional<std::string_view> whole_of_cold_part(std::string_view linkage_name) {
  constexpr std::string_view mark = ".cold";
  const std::string_view name = without_number(linkage_name);
  if (!name.ends_with(mark)) return {};
  return name.substr(0, name.size() - mark.size());
}

std::string_view original_of_clone(std::string_view linkage_name) {
  size_t end = linkage_name.size();
  for (const std::string_view mark :
       {".isra.", ".constprop.", ".part.", ".lto_priv.", ".llvm.", ".specialized.", ".__uniq."}) {
    const size_t at = linkage_name.find(mark);
    const bool has_number = at != std::string_view::npos &&
                            linkage_name.find_first_of("0123456789", at) == at + mark.size();
    if (has_number) end = std::min(end, at);
  }
  return linkage_name.substr(0, end);
}

}  // namespace iptng::symbols
