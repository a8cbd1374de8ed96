/* The first code of its unit, which is not in the unit's main file. */
#pragma once

static inline int twice(int n) { return 2 * n; }
