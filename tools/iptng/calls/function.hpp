#pragma once

#include "iptng/calls/call.hpp"

namespace iptng::tools::calls {

// Its address is its identity. Parts that the compiler has moved away, such as `main.cold`, belong
// to it.
struct Function {
  enum class Role : uint8_t {
    ordinary,
    stub,       // It only passes a call on, as a PLT entry or a retpoline does.
    lazy_stub,  // The part of the PLT that leads to the dynamic linker.
    rethrower   // Goes on with an exception, so its caller is finished.
  };

  Name name = nullptr;
  Name target = nullptr;  // For a PLT entry: the name of what it leads to.
  Role role = Role::ordinary;
  bool has_symbol = false;  // If not, its name is its address.
  bool has_extent = false;  // If not, only its entry is known.

  [[nodiscard]] bool is_stub() const { return role == Role::stub || role == Role::lazy_stub; }
};

// Stands for a function that is known neither by name nor by address.
extern const Function& unknown_code;

// What is at an address.
struct Spot {
  const Function* function = nullptr;  // Null if nothing is known.
  bool is_entry = false;               // Of the function.
  bool starts_program = false;
  bool has_code = true;
};

}  // namespace iptng::tools::calls
