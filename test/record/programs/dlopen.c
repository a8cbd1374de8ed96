/* Code that comes and goes: two libraries take turns at one address. */
#include <dlfcn.h>

static double call(const char* name, const char* function, double argument) {
  void* const library = dlopen(name, RTLD_NOW);
  double (*entry)(double) = 0;
  if (!library) return -1;
  *(void**)&entry = dlsym(library, function);
  const double result = entry ? entry(argument) : -1;
  dlclose(library);
  return result;
}

int main(void) {
  const double root = call("libm.so.6", "cbrt", 8);
  void* const other = dlopen("libresolv.so.2", RTLD_NOW);
  if (!other || dlclose(other) != 0) return 1;
  return root == 2 && call("libm.so.6", "exp2", 3) == 8 ? 0 : 1;
}
