#pragma once

#include <memory>
#include <string>

#include "lib/text/strings.h"

namespace sbdiag {

class Sha256 {
 public:
  Sha256();
  void Add(string_view bytes);
  // Lower-case hex. Call once.
  std::string Finish();

 private:
  struct Context;
  std::shared_ptr<Context> context_;
};

std::string Sha256Of(string_view bytes);

}  // namespace sbdiag
