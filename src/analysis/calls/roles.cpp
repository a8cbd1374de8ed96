// The functions of C libraries, compilers and runtimes that do more to a stack than call and
// return.
#include <map>

#include "analysis/calls/function.hpp"

namespace iptng::analysis::calls {

Function::Role role_by_name(std::string_view name) {
  using enum Function::Role;
  static const std::map<std::string_view, Function::Role> roles = {
      {"Unwind_Resume", rethrower},
      {"setjmp", sets_jump},
      {"sigsetjmp", sets_jump},
      {"getcontext", sets_jump},
      {"longjmp", long_jump},
      {"siglongjmp", long_jump},
      {"longjmp_chk", long_jump},
      {"libc_siglongjmp", long_jump},
      {"swapcontext", swaps_stack},
      {"libucontext_swapcontext", swaps_stack},
      {"jump_fcontext", swaps_stack},       // Boost.
      {"coctx_swap", swaps_stack},          // libco.
      {"mco_switch", swaps_stack},          // minicoro.
      {"coroutine_transfer", swaps_stack},  // Ruby.
      {"setcontext", sets_stack},
      {"libucontext_setcontext", sets_stack},
      {"runtime.gogo", sets_stack},
      {"runtime.mcall", parks_task},
      {"runtime.morestack", parks_task},
      {"runtime.goexit1", ends_task},
      {"exit", ends_process},
      {"Exit", ends_process},
      {"runtime.exit", ends_process},
      {"raise", sends_signal},
      {"gsignal", sends_signal},
      {"kill", sends_signal},
      {"tgkill", sends_signal},
      {"pthread_kill", sends_signal},
      {"runtime.raise", sends_signal}};

  if (name.starts_with("__x86_indirect_") || name.starts_with("__llvm_retpoline_") ||
      name.ends_with("_return_thunk")) {
    return stub;
  }
  // Aliases differ in their underscores, and Go marks the functions that are written in assembly.
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  const auto found = roles.find(name.substr(0, name.rfind(".abi0")));
  return found != roles.end() ? found->second : ordinary;
}

}  // namespace iptng::analysis::calls
