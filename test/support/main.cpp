// For a Catch2 that was installed without its own main.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
