// Fails each allocation of a scenario in turn.
//
// This program replaces operator new, for the libraries too. A scenario makes its library calls
// through a Shortage, and returns a transcript of what it got. It must not use Catch2's macros,
// whose own allocations would count as leaks.
#pragma once

#include <intel-pt.h>

#include <functional>
#include <string>
#include <type_traits>

namespace iptng::test {

class Shortage {
 public:
  using Scenario = std::function<std::string(Shortage&)>;

  // Runs `scenario` with ample memory, and then twice for each allocation: with that one failing,
  // and with all from there to the end of the call. Requires the same transcript and no leak.
  // The transcript must contain `sign_of_life`. Returns how many faults it injected.
  static size_t inject(std::string_view sign_of_life, const Scenario& scenario);

  // Makes a call in which memory may be short.
  template <class Call>
  auto once(Call call) {
    const Armed armed(*this);
    return call();
  }

  // The same, and makes it again if it has failed with -pte_nomem or NULL for that reason.
  template <class Call>
  auto retry(Call call) {
    const auto result = once(call);
    return has_struck() && is_nomem(result) ? once(call) : result;
  }

  // Whether an allocation failed in the last call.
  [[nodiscard]] bool has_struck() const { return struck_; }

 private:
  struct Armed {
    explicit Armed(Shortage& shortage);
    Armed(const Armed&) = delete;
    Armed& operator=(const Armed&) = delete;
    ~Armed();
    Shortage& owner;
  };

  template <class Result>
  static bool is_nomem(Result result) {
    if constexpr (std::is_pointer_v<Result>) {
      return result == nullptr;
    } else {
      return result == -pte_nomem;
    }
  }

  bool struck_ = false;
  bool over_ = false;
};

}  // namespace iptng::test
