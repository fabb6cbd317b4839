#pragma once

// Compiles a function once per vector instruction set and picks one when the program starts, since
// login and compute nodes differ. Such a function must not throw.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__)
#define WINDWARD_CLONED [[gnu::target_clones("avx512f", "fma", "default")]]
#else
#define WINDWARD_CLONED
#endif
