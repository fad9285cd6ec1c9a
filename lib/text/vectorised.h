#pragma once

// Marks a function that works on vectors, or whose loops the compiler turns into such work. Every arm64 processor has
// the same ones. On x86-64 the wider ones are optional, so the function is compiled twice and the loader chooses.
#ifdef SBDIAG_AVX2_CLONES
#define SBDIAG_VECTORISED __attribute__((target_clones("avx2", "default")))
#define SBDIAG_VECTOR_BYTES 32
#else
#define SBDIAG_VECTORISED
#define SBDIAG_VECTOR_BYTES 16
#endif
