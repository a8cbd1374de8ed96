/* A call into a header. */
#include "included.h"

int main(void) { return twice(0); }
