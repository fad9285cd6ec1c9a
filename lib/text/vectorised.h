#pragma once

#include <algorithm>

#include "lib/text/strings.h"

// Marks a function that works on vectors, or whose loops the compiler turns into such work. Every arm64 processor has
// the same ones. On x86-64 the wider ones are optional, so the function is compiled twice and the loader chooses.
#ifdef SBDIAG_AVX2_CLONES
#define SBDIAG_VECTORISED __attribute__((target_clones("avx2", "default")))
#define SBDIAG_VECTOR_BYTES 32
#else
#define SBDIAG_VECTORISED
#define SBDIAG_VECTOR_BYTES 16
#endif

namespace sbdiag {

// std::all_of, in fixed blocks with no early return, which compilers turn into vector code.
template <class Test>
bool AllBytes(string_view text, Test test) {
  constexpr size_t kBlock = 16;
  unsigned char failed = 0;
  for (; text.size() >= kBlock && failed == 0; text.remove_prefix(kBlock)) {
    for (size_t i = 0; i < kBlock; ++i) failed |= static_cast<unsigned char>(!test(text.data()[i]));
  }
  return failed == 0 && std::all_of(text.begin(), text.end(), test);
}

}  // namespace sbdiag
