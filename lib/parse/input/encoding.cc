#include "lib/parse/input/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <type_traits>

#include "absl/strings/str_cat.h"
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

// Converts pieces of one text to UTF-8. What is not valid in its encoding becomes U+FFFD.
class Decoder {
 public:
  Decoder(const char* encoding, size_t unit) : converter_(iconv_open("UTF-8", encoding), iconv_close), unit_(unit) {}

  std::string operator()(string_view piece) {
    std::string bytes = absl::StrCat(unfinished_, piece);
    std::string text(3 * bytes.size(), '\0');
    char* in = bytes.data();
    char* out = text.data();
    size_t in_left = bytes.size();
    size_t out_left = text.size();
    while (iconv(converter_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ) {
      out = std::copy_n("\ufffd", 3, out);
      out_left -= 3;
      in += unit_;
      in_left -= unit_;
    }
    unfinished_.assign(in, in_left);
    text.resize(text.size() - out_left);
    return text;
  }

 private:
  std::shared_ptr<std::remove_pointer_t<iconv_t>> converter_;
  size_t unit_;
  std::string unfinished_;
};

constexpr std::pair<string_view, const char*> kByteOrderMarks[] = {{{"\xff\xfe\0\0", 4}, "UTF-32LE"},
                                                                   {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
                                                                   {"\xff\xfe", "UTF-16LE"},
                                                                   {"\xfe\xff", "UTF-16BE"},
                                                                   {"\xef\xbb\xbf", nullptr}};

// Appends what the control word at the start of `rest` stands for and returns its length.
size_t ReadRtfControl(string_view rest, std::string& text, bool& hidden) {
  if (rest.empty()) return 0;
  if (rest[0] == '\'' && rest.size() >= 3) {
    text += Decoder("CP1252", 1)(std::string(1, static_cast<char>(ToInteger(rest.substr(1, 2), 16).value_or('?'))));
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
  for (const auto& [mark, encoding] : kByteOrderMarks) {
    if (!absl::StartsWith(head, mark)) continue;
    std::string skipped(mark);
    bytes.Read(skipped.data(), skipped.size());
    if (encoding == nullptr) return DecodeText(bytes);
    return std::make_unique<ConvertedStream>(bytes, kPiece, Decoder(encoding, mark.size()));
  }
  if (absl::StartsWith(head, "{\\rtf")) return std::make_unique<ConvertedStream>(bytes, kMaxLineBytes, FromRtf);
  if (!absl::StrContains(head, '\r') || absl::StrContains(head, '\n')) return nullptr;
  return std::make_unique<ConvertedStream>(bytes, kPiece, [](string_view piece) {
    std::string text(piece);
    std::replace(text.begin(), text.end(), '\r', '\n');
    return text;
  });
}

bool LooksBinary(string_view head) {
  // A crash or a rotation can leave a run of zeros in a log, so a run counts once, and a few are not enough.
  size_t odd = 0;
  for (size_t i = 0; i < head.size(); ++i) {
    const bool control = static_cast<unsigned char>(head[i]) < 0x20 && !OneOf(head[i], "\t\n\r\x1b\b\a\f");
    odd += static_cast<size_t>(control && (i == 0 || head[i] != head[i - 1]));
  }
  if (odd > 3 && odd * 25 > head.size()) return true;
  // Wide text made of random bytes decodes to characters from all over Unicode.
  const auto ascii =
      std::count_if(head.begin(), head.end(), [](char c) { return static_cast<unsigned char>(c) < 0x80; });
  return head.size() > 512 && static_cast<size_t>(ascii) * 20 < head.size();
}

}  // namespace sbdiag
