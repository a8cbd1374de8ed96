/* Calls that nest deeper than the processor's stack for return compression. */
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static int depth(int n) { return n == 0 ? 0 : 1 + depth(n - 1); }

int main(void) { return fibonacci(15) == 610 && depth(200) == 200 ? 0 : 1; }
