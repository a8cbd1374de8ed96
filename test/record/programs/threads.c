/* More threads than CPUs, which keep giving way to each other. */
#include <pthread.h>
#include <sched.h>

static void* work(void* result) {
  for (int i = 0; i < 50; ++i) sched_yield();
  return result;
}

int main(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) {
    if (pthread_create(&threads[i], NULL, work, NULL) != 0) return 1;
  }
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
  return 0;
}
