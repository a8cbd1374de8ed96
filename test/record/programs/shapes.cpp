// For profiles: inlined calls, an unrolled loop, virtual calls, and a rare path that throws.
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

namespace shapes {

struct Shape {
  virtual ~Shape() = default;
  [[nodiscard]] virtual long area(long scale) const = 0;
};

struct Square : Shape {
  [[nodiscard]] long area(long scale) const override { return scale * scale; }
};

struct Strip : Shape {
  [[nodiscard]] long area(long scale) const override {
    if (scale == 77) throw std::range_error("too wide");
    return 3 * scale;
  }
};

inline long clamp(long value) { return value > 5000 ? 5000 : value; }

__attribute__((noinline)) static long sum(const std::vector<long>& areas) {
  long total = 0;
#pragma GCC unroll 4
  for (const long area : areas) total += clamp(area) ^ total >> 3;
  return total;
}

}  // namespace shapes

int main(int argc, char** /*argv*/) {
  std::vector<std::unique_ptr<shapes::Shape>> all;
  for (int index = 0; index < 1000; ++index) {
    if (index % 10 == 7 * argc) {
      all.push_back(std::make_unique<shapes::Strip>());
    } else {
      all.push_back(std::make_unique<shapes::Square>());
    }
  }
  std::vector<long> areas;
  for (const auto& shape : all) {
    try {
      areas.push_back(shape->area(static_cast<long>(areas.size())));
    } catch (const std::range_error&) {
      areas.push_back(0);
    }
  }
  std::printf("%ld\n", shapes::sum(areas));
}
