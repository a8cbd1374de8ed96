/* A child that closes all its files, and runs this program again. */
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int status = 0;
  if (argc > 1) return 7;
  if (fork() == 0) {
    closefrom(3);
    execl(argv[0], argv[0], "again", (char*)NULL);
    _exit(1);
  }
  wait(&status);
  return WEXITSTATUS(status) == 7 ? 0 : 1;
}
