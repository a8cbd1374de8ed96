#pragma once

#include "analysis/calls/call.hpp"

namespace iptng::analysis::calls {

// A function as symbols::FunctionMap defines it. Its address is its identity.
struct Function {
  enum class Role : uint8_t {
    ordinary,
    stub,       // It only passes a call on, as a PLT entry or a retpoline does.
    lazy_stub,  // The part of the PLT that leads to the dynamic linker.
    rethrower,  // Goes on with an exception, so its caller is finished.
    sends_signal,
    ends_process,
    sets_jump,  // As setjmp: it can return a second time. See task_switcher.hpp for the rest.
    ends_task,
    long_jump,
    swaps_stack,
    sets_stack,
    parks_task
  };

  Name name = nullptr;
  Name target = nullptr;  // For a PLT entry: the name of what it leads to.
  Role role = Role::ordinary;
  bool has_symbol = false;  // If not, its name is its address.
  bool has_extent = false;  // If not, only its entry is known.

  [[nodiscard]] bool is_stub() const { return role == Role::stub || role == Role::lazy_stub; }
};

Function::Role role_by_name(std::string_view name);

// Stands for a function that is known neither by name nor by address.
extern const Function& unknown_code;

// What is at an address.
struct Spot {
  const Function* function = nullptr;  // Null if nothing is known.
  bool is_entry = false;               // Of the function.
  bool starts_program = false;
  bool has_code = true;
  bool is_mapped = true;
};

}  // namespace iptng::analysis::calls
