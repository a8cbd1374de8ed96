/* Serves 200 requests, of which number 137 is slow. The argument chooses why: 'r' for a rare
 * rehash, 'l' for a loop that runs long, and 'w' for a wait for another thread. */
#include <pthread.h>
#include <unistd.h>

enum { slow_request = 137, slots = 20000 };

static volatile unsigned table[slots];
static volatile unsigned sink;
static int asking[2];
static int answering[2];

static inline void rehash(void) {
  for (unsigned slot = 0; slot < slots; ++slot) table[slot] = table[slot] * 31 + slot;
}

static inline void grow(void) {
  rehash();
  sink = table[0];
}

static inline void scan(unsigned length) {
  for (unsigned slot = 0; slot < length; ++slot) sink += table[slot];
}

static inline void await_reply(void) {
  char byte = 0;
  if (write(asking[1], &byte, 1) == 1 && read(answering[0], &byte, 1) == 1) ++sink;
}

static void* answer(void* unused) {
  char byte = 0;
  if (read(asking[0], &byte, 1) != 1) return unused;
  for (unsigned turn = 0; turn < 100000; ++turn) ++sink;
  sink = (unsigned)write(answering[1], &byte, 1);
  return unused;
}

__attribute__((noinline)) static void serve(char cause) {
  scan(cause == 'l' ? slots : 50);
  if (cause == 'r') grow();
  if (cause == 'w') await_reply();
}

int main(int argc, char** argv) {
  pthread_t other;
  if (argc != 2 || pipe(asking) != 0 || pipe(answering) != 0) return 1;
  if (pthread_create(&other, NULL, answer, NULL) != 0) return 1;
  for (int request = 1; request <= 200; ++request) serve(request == slow_request ? *argv[1] : '\0');
  close(asking[1]);
  return pthread_join(other, NULL);
}
