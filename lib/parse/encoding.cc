#include "lib/parse/encoding.h"

#include <algorithm>
#include <functional>

#include "lib/bundle/limits.h"

namespace sbdiag {

namespace {

// Converts a stream piece by piece.
class ConvertedStream : public ByteStream {
 public:
  ConvertedStream(ByteStream& bytes, size_t piece, std::function<std::string(string_view)> convert)
      : bytes_(bytes), piece_(piece), convert_(std::move(convert)) {}

 protected:
  absl::StatusOr<size_t> ReadSome(char* buffer, size_t size) override {
    while (used_ == ready_.size()) {
      std::string piece(piece_, '\0');
      piece.resize(bytes_.Read(piece.data(), piece.size()));
      if (piece.empty() && !bytes_.status().ok()) return bytes_.status();
      if (piece.empty()) return 0;
      ready_ = convert_(piece);
      used_ = 0;
    }
    const size_t count = ready_.copy(buffer, size, used_);
    used_ += count;
    return count;
  }

 private:
  ByteStream& bytes_;
  size_t piece_;
  std::function<std::string(string_view)> convert_;
  std::string ready_;
  size_t used_ = 0;
};

struct WideText {
  size_t width = 2;
  bool big_endian = false;
  uint32_t high_surrogate = 0;

  std::string operator()(string_view bytes) {
    std::string text;
    for (size_t at = 0; at + width <= bytes.size(); at += width) {
      uint32_t unit = 0;
      for (size_t i = 0; i < width; ++i)
        unit = (unit << 8) | static_cast<unsigned char>(bytes[at + (big_endian ? i : width - 1 - i)]);
      const uint32_t high = std::exchange(high_surrogate, 0);
      if (unit >= 0xD800 && unit < 0xDC00) {
        high_surrogate = unit;
      } else if (unit >= 0xDC00 && unit < 0xE000) {
        AppendUtf8(text, high == 0 ? 0xFFFD : 0x10000 + ((high - 0xD800) << 10) + (unit - 0xDC00));
      } else if (unit != 0xFEFF) {
        AppendUtf8(text, unit > 0x10FFFF ? 0xFFFD : unit);
      }
    }
    return text;
  }
};

std::optional<WideText> SniffWideText(string_view head) {
  if (absl::StartsWith(head, string_view("\xff\xfe\0\0", 4))) return WideText{4, false};
  if (absl::StartsWith(head, string_view("\0\0\xfe\xff", 4))) return WideText{4, true};
  if (absl::StartsWith(head, "\xff\xfe")) return WideText{2, false};
  if (absl::StartsWith(head, "\xfe\xff")) return WideText{2, true};
  // Without a mark, mostly-ASCII UTF-16 has a zero in every other byte.
  size_t even = 0;
  size_t odd = 0;
  for (size_t i = 0; i < head.size(); ++i) (i % 2 == 0 ? even : odd) += static_cast<size_t>(head[i] == '\0');
  if (head.size() < 8 || std::max(even, odd) < head.size() * 2 / 5 || std::min(even, odd) > head.size() / 50)
    return std::nullopt;
  return WideText{2, even > odd};
}

// Appends what the control word at the start of `rest` stands for and returns its length.
size_t ReadRtfControl(string_view rest, std::string& text, bool& hidden) {
  if (rest.empty()) return 0;
  if (rest[0] == '\'' && rest.size() >= 3) {
    text += ToUtf8(std::string(1, static_cast<char>(ToInteger(rest.substr(1, 2), 16).value_or('?'))));
    return 3;
  }
  if (!IsAlnum(rest[0])) {
    hidden = rest[0] == '*';
    text += rest[0] == '~' ? ' ' : rest[0];
    return 1;
  }
  const size_t letters = std::min(rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz"), rest.size());
  const size_t end = std::min(rest.find_first_not_of("-0123456789", letters), rest.size());
  const string_view word = rest.substr(0, letters);
  if (word == "par" || word == "line") text += '\n';
  if (word == "tab") text += '\t';
  if (word == "u")
    AppendUtf8(text, static_cast<uint32_t>(ToInteger(rest.substr(letters, end - letters)).value_or('?')) & 0xFFFF);
  hidden = OneOf(word, {"fonttbl", "colortbl", "stylesheet", "info"});
  return end + static_cast<size_t>(end < rest.size() && rest[end] == ' ');
}

// TextEdit saves as RTF unless told otherwise.
std::string FromRtf(string_view rtf) {
  std::string text;
  std::string discarded;
  int depth = 0;
  int hidden_depth = 0;
  for (size_t at = 0; at < rtf.size();) {
    const char c = rtf[at++];
    if (c == '{') {
      ++depth;
    } else if (c == '}') {
      if (depth-- == hidden_depth) hidden_depth = 0;
    } else if (c == '\\') {
      bool hidden = false;
      discarded.clear();
      at += ReadRtfControl(rtf.substr(at), discarded, hidden);
      if (hidden && hidden_depth == 0) hidden_depth = depth;
      if (hidden_depth == 0) text += discarded;
    } else if (hidden_depth == 0 && c != '\n' && c != '\r') {
      text += c;
    }
  }
  return text;
}

}  // namespace

std::unique_ptr<ByteStream> DecodeText(ByteStream& bytes) {
  constexpr size_t kPiece = 1 << 16;
  const string_view head = bytes.Peek(4096);
  if (const std::optional<WideText> wide = SniffWideText(head))
    return std::make_unique<ConvertedStream>(bytes, kPiece, *wide);
  if (absl::StartsWith(head, "{\\rtf")) return std::make_unique<ConvertedStream>(bytes, kMaxLineBytes, FromRtf);
  if (absl::StartsWith(head, "\xef\xbb\xbf")) {
    std::string mark(3, '\0');
    bytes.Read(mark.data(), mark.size());
    return DecodeText(bytes);
  }
  if (!absl::StrContains(head, '\r') || absl::StrContains(head, '\n')) return nullptr;
  return std::make_unique<ConvertedStream>(bytes, kPiece, [](string_view piece) {
    std::string text(piece);
    std::replace(text.begin(), text.end(), '\r', '\n');
    return text;
  });
}

bool LooksBinary(string_view head) {
  // A crash can leave a few zeros in a log, so one odd byte is not enough.
  const auto odd = std::count_if(head.begin(), head.end(), [](char c) {
    return static_cast<unsigned char>(c) < 0x20 && !absl::StrContains("\t\n\r\x1b\b\a\f", c);
  });
  if (static_cast<size_t>(odd) * 25 > head.size()) return true;
  // Wide text made of random bytes decodes to characters from all over Unicode.
  const auto ascii =
      std::count_if(head.begin(), head.end(), [](char c) { return static_cast<unsigned char>(c) < 0x80; });
  return head.size() > 512 && static_cast<size_t>(ascii) * 20 < head.size();
}

}  // namespace sbdiag
