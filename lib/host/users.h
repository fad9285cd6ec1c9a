#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sbdiag {

struct User {
  std::string name;
  int64_t uid = 0;
  std::vector<int64_t> gids;
  std::string home;
};

// Whoever ran sbdiag: under sudo, SUDO_USER.
User CallingUser();
// Empty when the id has no name.
std::string UserName(int64_t uid);
std::string GroupName(int64_t gid);
// An environment variable of this process, or "".
std::string Variable(const char* name);

}  // namespace sbdiag
