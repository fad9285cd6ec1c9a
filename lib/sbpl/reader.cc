#include "lib/sbpl/reader.h"

#include <algorithm>

namespace sbdiag {

namespace {

constexpr size_t kMaxDepth = 100;
constexpr size_t kMostForms = 500'000;

absl::Status ErrorAt(int64_t line, string_view what) {
  return absl::InvalidArgumentError(absl::StrCat("line ", line, ": ", what));
}

// `at` is just past the opening quote, and ends past the closing one. #"..." keeps its backslashes.
std::optional<std::string> ReadString(string_view text, size_t& at, bool raw) {
  std::string value;
  for (; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) {
      if (raw) value += '\\';
      ++at;
      value += !raw && text[at] == 'n' ? '\n' : text[at];
    } else {
      value += text[at];
    }
  }
  if (at++ >= text.size()) return std::nullopt;
  return value;
}

}  // namespace

absl::StatusOr<std::vector<Form>> ReadForms(string_view text) {
  std::vector<Form> open(1);  // the lists not yet closed, under one that holds the whole file
  int64_t line = 1;
  size_t count = 0;
  for (size_t at = 0; at < text.size();) {
    const size_t start = at;
    const char c = text[at++];
    std::optional<Form> done;
    if (c == ';') {
      at = std::min(text.find('\n', at), text.size());
    } else if (c == '#' && absl::StartsWith(text.substr(at), "|")) {
      at = std::min(text.find("|#", at), text.size() - 2) + 2;
    } else if (c == '(') {
      if (open.size() > kMaxDepth) return ErrorAt(line, absl::StrCat("nested deeper than the limit of ", kMaxDepth));
      open.push_back({.line = line, .source = text.substr(start)});
    } else if (c == ')') {
      if (open.size() == 1) return ErrorAt(line, "a ')' closes nothing");
      done = std::move(open.back());
      open.pop_back();
      done->source = done->source.substr(0, static_cast<size_t>(text.data() + at - done->source.data()));
    } else if (c == '"' || (c == '#' && absl::StartsWith(text.substr(at), "\""))) {
      at += static_cast<size_t>(c == '#');
      std::optional<std::string> value = ReadString(text, at, c == '#');
      if (!value) return ErrorAt(line, "a string is never closed");
      done = Form{Form::Type::kString, *std::move(value), {}, line, text.substr(start, at - start)};
    } else if (!absl::ascii_isspace(static_cast<unsigned char>(c)) && c != '\'') {
      at = std::min(text.find_first_of(" \t\r\n();\"", at), text.size());
      done = Form{
          Form::Type::kSymbol, std::string(text.substr(start, at - start)), {}, line, text.substr(start, at - start)};
    }
    if (done && ++count > kMostForms)
      return ErrorAt(line, absl::StrCat("more than the limit of ", kMostForms, " forms"));
    if (done) open.back().items.push_back(*std::move(done));
    line += std::count(text.begin() + start, text.begin() + at, '\n');
  }
  if (open.size() > 1) return ErrorAt(open[1].line, "a '(' is never closed");
  return std::move(open[0].items);
}

}  // namespace sbdiag
