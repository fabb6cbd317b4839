#pragma once

// Compiles a function once per vector instruction set and picks one when the program starts, since
// login and compute nodes differ. Such a function must not throw.
#ifdef __x86_64__
#define WINDWARD_CLONED_LOOP [[gnu::target_clones("avx512f", "fma", "default")]]
#else
#define WINDWARD_CLONED_LOOP
#endif

// The same for more than a plain loop. Clang refuses templates, and loses the constructors of
// what such a function calls.
#ifdef __clang__
#define WINDWARD_CLONED
#else
#define WINDWARD_CLONED WINDWARD_CLONED_LOOP
#endif
