#pragma once

#include <cstdint>

#include "lib/text/strings.h"

namespace sbdiag {

// Reads little-endian fields from untrusted bytes. Past the end it gives zeros and turns not ok.
class Cursor {
 public:
  explicit Cursor(string_view bytes) : bytes_(bytes) {}

  bool ok() const { return ok_; }
  size_t left() const { return bytes_.size() - at_; }
  string_view Rest() const { return bytes_.substr(at_); }

  string_view Bytes(uint64_t size) {
    ok_ = ok_ && size <= left();
    const string_view taken = ok_ ? bytes_.substr(at_, size) : string_view();
    at_ = ok_ ? at_ + size : bytes_.size();
    return taken;
  }
  uint64_t Number(size_t size) {
    uint64_t value = 0;
    const string_view taken = Bytes(size);
    for (size_t i = taken.size(); i > 0; --i) value = (value << 8) | static_cast<unsigned char>(taken[i - 1]);
    return value;
  }
  void Skip(uint64_t size) { Bytes(size); }
  // Padding may be missing at the very end.
  void AlignTo8() { at_ = std::min(bytes_.size(), (at_ + 7) & ~size_t{7}); }

 private:
  string_view bytes_;
  size_t at_ = 0;
  bool ok_ = true;
};

// The part of `bytes` from `offset`, at most `size` long; empty when the offset is outside.
inline string_view Slice(string_view bytes, uint64_t offset, uint64_t size = string_view::npos) {
  return offset <= bytes.size() ? bytes.substr(offset, size) : string_view();
}

inline string_view UpToNul(string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

}  // namespace sbdiag
