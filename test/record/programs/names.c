/* A thread that is named by another, and one that names itself. The first calls `milestone`. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stddef.h>
#include <sys/prctl.h>

static pthread_barrier_t named;

static void milestone(void) {}
static void afterwards(void) {}

static void* work(void* nothing) {
  pthread_barrier_wait(&named);
  milestone();
  afterwards();
  milestone();
  return nothing;
}

int main(void) {
  pthread_t thread;
  pthread_barrier_init(&named, NULL, 2);
  pthread_create(&thread, NULL, work, NULL);
  pthread_setname_np(thread, "worker");
  prctl(PR_SET_NAME, "a name that is too long");
  pthread_barrier_wait(&named);
  return pthread_join(thread, NULL);
}
