#include <iptng/version.h>

const char* iptng_version() { return IPTNG_RELEASE; }
