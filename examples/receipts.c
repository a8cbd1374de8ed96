/* The program of scripts/demo. It prints receipts, and one of them takes far longer than the rest.
 * Nothing here loops or waits, so the source does not say why. */
#include <stdio.h>

struct order {
  double price;
  double weight;
  double packaging;
};

static double price_per_kilo(const struct order* order) {
  const double net = order->weight - order->packaging;
  return order->price / (net > 0 ? net : 1e-300);
}

static void format_receipt(const struct order* order, char* text, size_t size) {
  snprintf(text, size, "%.2f, at %.2f a kilo", order->price, price_per_kilo(order));
}

static void handle_order(int number, FILE* printer) {
  const struct order order = {10 + number % 7, 1 + number * 37 % 211 * 0.01, 1};
  char text[40];
  format_receipt(&order, text, sizeof text);
  fputs(text, printer);
}

int main(void) {
  FILE* printer = fopen("/dev/null", "w");
  if (printer == NULL) return 1;
  for (int number = 60; number < 260; ++number) handle_order(number, printer);
  return fclose(printer);
}
