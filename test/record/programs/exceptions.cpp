// Unwinding, which leaves several frames by a jump.
#include <stdexcept>

static void dive(int levels) {
  if (levels == 0) throw std::runtime_error("the bottom");
  if (levels > 0) dive(levels - 1);
}

int main() {
  try {
    dive(5);
  } catch (const std::runtime_error&) {
    return 0;
  }
  return 1;
}
