#pragma once

#include "lib/facts/events.h"

namespace sbdiag {

// Sets the failure's call and access from the words of its message or, failing that, from the
// program that printed it. Leaves them alone when neither tells.
void NameCall(string_view words, Failure& failure);
bool IsCallName(string_view word);

}  // namespace sbdiag
