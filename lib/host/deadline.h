#pragma once

#include <functional>
#include <memory>

#include "absl/time/time.h"

namespace sbdiag {

// Work on a thread of its own. A call stuck in the kernel, on a dead mount or behind a privacy prompt,
// cannot be cancelled, so the thread is left behind: `work` must own all that it uses.
class Task {
 public:
  explicit Task(std::function<void()> work);
  ~Task();
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  // Whether it finished by the deadline.
  bool WaitUntil(absl::Time deadline);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Whether any task is still running. If so, the process must end without destroying its statics.
bool TasksAreRunning();

}  // namespace sbdiag
