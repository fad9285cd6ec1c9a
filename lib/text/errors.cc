#include "lib/text/errors.h"

#include <cerrno>
#include <system_error>

#include "absl/strings/cord.h"

namespace sbdiag {

namespace {

constexpr string_view kErrnoPayload = "sbdiag/errno";

}  // namespace

std::string ErrnoName(int number) {
  switch (number) {
    case 0:
      return "";
    case EPERM:
      return "EPERM";
    case EACCES:
      return "EACCES";
    case ENOENT:
      return "ENOENT";
    case ENOTDIR:
      return "ENOTDIR";
    case EISDIR:
      return "EISDIR";
    case EROFS:
      return "EROFS";
    case EDEADLK:
      return "EDEADLK";
    case ELOOP:
      return "ELOOP";
    case ENOSPC:
      return "ENOSPC";
    case ENOTSUP:
      return "ENOTSUP";
    case ENAMETOOLONG:
      return "ENAMETOOLONG";
    case ETIMEDOUT:
      return "ETIMEDOUT";
    case ETXTBSY:
      return "ETXTBSY";
    case ESRCH:
      return "ESRCH";
    case EINVAL:
      return "EINVAL";
    case EIO:
      return "EIO";
    default:
      return std::generic_category().message(number);
  }
}

absl::Status SystemError(string_view thing, int number) {
  absl::StatusCode code = absl::StatusCode::kUnavailable;
  if (number == EPERM || number == EACCES) code = absl::StatusCode::kPermissionDenied;
  if (number == ENOENT || number == ENOTDIR || number == ESRCH) code = absl::StatusCode::kNotFound;
  absl::Status status(code, absl::StrCat(thing, ": ", std::generic_category().message(number)));
  status.SetPayload(kErrnoPayload, absl::Cord(ErrnoName(number)));
  return status;
}

std::string ErrnoOf(const absl::Status& status) {
  if (status.ok()) return "";
  const auto payload = status.GetPayload(kErrnoPayload);
  if (payload.has_value()) return std::string(*payload);
  return absl::IsDeadlineExceeded(status) ? "ETIMEDOUT" : "EIO";
}

absl::Status About(string_view thing, const absl::Status& status) {
  return status.ok() ? status : absl::Status(status.code(), absl::StrCat(thing, ": ", status.message()));
}

}  // namespace sbdiag
