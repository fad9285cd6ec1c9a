// The part of the macOS SDK's header that sbdiag uses. Zig's copy of the SDK lacks it.
#pragma once

#include <sys/types.h>
#include <uuid/uuid.h>

extern "C" int mbr_uid_to_uuid(uid_t uid, uuid_t uuid);
