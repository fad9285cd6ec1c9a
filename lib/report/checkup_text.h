#pragma once

#include <string>

#include "lib/facts/checkup.h"
#include "lib/report/text_writer.h"

namespace sbdiag {

std::string RenderCheckup(const Checkup& checkup, const TextStyle& style);

}  // namespace sbdiag
