// The part of the macOS SDK's header that sbdiag uses. Zig's copy of the SDK lacks it.
#pragma once

#include <sys/types.h>

#define XATTR_NOFOLLOW 0x0001

extern "C" {
ssize_t getxattr(const char* path, const char* name, void* value, size_t size, u_int32_t position, int options);
ssize_t listxattr(const char* path, char* names, size_t size, int options);
}
