// `find /` prints one error for each of many thousand paths. Once a few lines of a shape have been parsed, the rest are
// known by comparing what stands around their path, after their time if they have one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/facts/events.h"
#include "lib/parse/framing/lexicon.h"
#include "lib/parse/framing/log_record.h"

namespace sbdiag {

class Repeats {
 public:
  struct Fit {
    size_t shape = 0;
    size_t message_at = 0;
    size_t path_at = 0;
    size_t path_size = 0;
    std::optional<Stamp> stamp;
  };

  // `line`, at `step`, gave `failure` and nothing else. `record` is what it was split into.
  void Learn(string_view line, const LogRecord& record, const Failure& failure, int64_t step);
  // What was learnt holds for one command.
  void Forget() {
    shapes_.clear();
    step_ = -1;
  }

  // Unset unless the line differs from a known one only in its time and its path, which holds nothing that a reader
  // looks for.
  std::optional<Fit> Find(string_view line, const Lexicon& lexicon, absl::TimeZone zone) const;
  // Whether the line at `step` was one of the known shapes, so that the next one stands in no other context.
  bool LearntAt(int64_t step) const { return step == step_; }
  // For the line at `step`: its failure, but with the path, text, time and origin of the first of its shape.
  Failure& Use(const Fit& fit, int64_t step);

 private:
  struct Shape {
    bool stamped = false;
    size_t lead = 0;  // how much of `before` is not the message's
    std::string before;
    std::string after;
    Failure failure;
  };

  std::vector<Shape> shapes_;
  int64_t step_ = -1;
};

}  // namespace sbdiag
