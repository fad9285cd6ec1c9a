// The pasted output of `ls -le@O`, `xattr`, `getfacl`, `lsattr`, `mount`, `ipcs`, `sysctl`, `id`, `sw_vers`, `ps` and
// sqlite3 on TCC.db.
#include <algorithm>

#include "absl/strings/strip.h"
#include "lib/parse/lines/formats.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

constexpr size_t kMostRows = 20'000;
constexpr Cap kAclEntries{128, PathState::kKind, "ACL line"};
constexpr Cap kAttributeNames{128, PathState::kKind, "extended attribute"};

int64_t ModeBits(string_view letters) {
  int64_t mode = 0;
  for (size_t i = 0; i < 9; ++i) mode = (mode << 1) | static_cast<int64_t>(!OneOf(letters[i], "-ST"));
  const auto special = [&](size_t index) { return static_cast<int64_t>(OneOf(letters[index], "sStT")); };
  return mode | (special(2) << 11) | (special(5) << 10) | (special(8) << 9);
}

FileType TypeOf(char letter) {
  if (letter == '-') return FileType::kFile;
  if (letter == 'd') return FileType::kFolder;
  return letter == 'l' ? FileType::kLink : FileType::kSpecial;
}

std::vector<std::string> Columns(string_view header) {
  const std::string upper = absl::AsciiStrToUpper(header);
  const std::vector<string_view> words = Words(upper);
  return {words.begin(), words.end()};
}

string_view Cell(const std::vector<std::string>& columns, const std::vector<string_view>& cells, string_view name) {
  const auto index = static_cast<size_t>(std::find(columns.begin(), columns.end(), name) - columns.begin());
  return index < columns.size() && index < cells.size() ? cells[index] : string_view();
}

// The columns follow the user's SELECT, so a lone 1 may be client_type and tells nothing.
std::optional<TccGrant> ParseGrantRow(string_view line) {
  const std::vector<string_view> cells = Split(line, '|');
  TccGrant grant;
  std::vector<int64_t> numbers;
  for (const string_view padded : cells) {
    const string_view cell = Trim(padded);
    if (const std::optional<int64_t> number = ToInteger(cell)) {
      numbers.push_back(*number);
      if (!grant.modified) grant.modified = FromEpoch(*number);
    } else if (absl::StartsWith(cell, "kTCCService") && grant.service.empty() && !absl::StrContains(cell, ' ')) {
      grant.service = std::string(cell);
    } else if (grant.client.empty()) {
      grant.client = std::string(cell);
    }
  }
  if (grant.service.empty() || grant.client.empty() || numbers.empty()) return std::nullopt;
  const bool typed =
      numbers.size() >= 2 && numbers[0] <= 1 && numbers[1] <= 5 && (numbers[0] == 1) == IsAbsolute(grant.client);
  grant.answer = FromAuthValue(numbers[typed ? 1 : 0]);
  return grant;
}

// "/dev/disk1s1 on / (apfs, local)" or "/dev/vda on / type ext4 (rw)".
std::optional<Mount> ParseMountLine(string_view line) {
  static const Pattern kMount(R"(^(?:map )?\S+ on (/.*?)(?: type (\S+))? \(([\w-]+(?:=\S+?)?(?:, ?[^()]*)?)\)$)");
  const Match match = absl::EndsWith(line, ")") && absl::StrContains(line, " on /") ? kMount.Find(line) : Match();
  if (!match) return std::nullopt;
  Mount mount{.path = match.Text(1), .type = match.Text(2)};
  for (const string_view option : Split(match[3], ',')) {
    if (mount.type.empty()) {
      mount.type = std::string(option);
    } else {
      mount.options.emplace_back(Trim(option));
    }
  }
  return mount;
}

class CommandOutputReader : public LineReader {
 public:
  explicit CommandOutputReader(TextState& state) : state_(state), evidence_(state.evidence()) {}

  bool Read(const Message& message) override {
    if (!message.bare || state_.mode == TextMode::kSessionLog || state_.mode == TextMode::kSystemLog) return false;
    const string_view line = message.text;
    return ReadListing(line) || ReadAttributes(line) || ReadSegments(line) || ReadProcesses(line) ||
           ReadSingleLine(line);
  }
  void OnCommand() override;

 private:
  bool ReadListing(string_view line);
  bool ReadAttributes(string_view line);
  bool ReadSegments(string_view line);
  bool ReadProcesses(string_view line);
  bool ReadSingleLine(string_view line);
  std::string Resolve(string_view name) const;
  PathState& AddPath(string_view name, string_view line);
  PathState& Entry() { return *entry_ < evidence_.paths.size() ? evidence_.paths[*entry_] : left_out_; }

  template <class Fact>
  void AddRow(std::vector<Fact>& rows, Fact row) {
    static const std::string kWhat = absl::StrCat(Fact::kKind, " row");
    row.origin = state_.Here();
    if (state_.Admit(rows.size(), {kMostRows, Fact::kKind, kWhat.c_str()})) rows.push_back(std::move(row));
  }

  TextState& state_;
  Evidence& evidence_;
  std::string program_;
  std::vector<std::string> operands_;
  std::optional<size_t> entry_;  // the path that ACL and xattr lines belong to
  PathState left_out_;           // stands in for an entry that found no room
  std::vector<std::string> segment_columns_;
  std::vector<std::string> process_columns_;
};

void CommandOutputReader::OnCommand() {
  program_.clear();
  operands_.clear();
  entry_.reset();
  segment_columns_.clear();
  process_columns_.clear();
  for (const auto& [word, redirect, program] : ShellCommand(state_.context.command).AllWords()) {
    if (program && !OneOf(program_, {"", "sudo", "cd"})) break;
    if (program) {
      program_ = std::string(BaseName(word));
      operands_.clear();
    } else if (redirect.empty() && !absl::StartsWith(word, "-") && !absl::StartsWith(word, "com.apple.")) {
      operands_.push_back(absl::StartsWith(word, "$HOME") ? "~" + word.substr(5) : word);
    }
  }
}

std::string CommandOutputReader::Resolve(string_view name) const {
  std::string path(name);
  if (!IsRooted(name) && operands_.size() == 1 && OneOf(program_, {"ls", "ll"}) && operands_[0] != name) {
    const std::string& operand = operands_[0];
    path = BaseName(operand) == name || absl::StrContains(BaseName(operand), '*') ? JoinPath(Parent(operand), name)
                                                                                  : JoinPath(operand, name);
  }
  return CleanPath(IsRooted(path) ? path : JoinPath(state_.context.cwd, path));
}

PathState& CommandOutputReader::AddPath(string_view name, string_view line) {
  left_out_ = {.path = Resolve(name), .named = BaseName(name) != "..", .partial = true, .text = Shorten(line, 400)};
  if (left_out_.path.empty()) left_out_.path = ".";
  entry_ = evidence_.paths.size();
  AddRow(evidence_.paths, left_out_);
  return Entry();
}

bool CommandOutputReader::ReadListing(string_view line) {
  // Dates follow the locale and are sometimes cut out, so anything up to a time or a year is one.
  static const Pattern kEntry(
      R"(^([-dlcbsp])((?:[r-][w-][xsStT-]){3})[@+.]? +(?:\d+ +)?(\S+) +(.+?) +(?:(-|[a-z]+(?:,[a-z]+)*) +)?(?:\d+, +)?[\d.]+[BKMGT]? +)"
      R"((?:(?:\S+ +){1,2}(?:\d\d?:\d\d(?::[\d.]+(?: [+-]\d{4})?)?|\d{4}) +)?(.+?)(?: -> (.*))?$)");
  static const Pattern kLsattr(R"(^([a-zA-Z-]{4}[i-][a-][a-zA-Z-]{10,18}) (\S.*)$)");
  if (line.size() < 12 || !OneOf(line[0], "-dlcbsp") || !OneOf(line[1], "r-")) return false;
  if (const Match attributes = kLsattr.Find(line)) {
    PathState& path = AddPath(attributes[2], line);
    if (attributes[1][4] == 'i') path.flags.emplace_back("immutable");
    if (attributes[1][5] == 'a') path.flags.emplace_back("append-only");
    return true;
  }
  const Match entry = kEntry.Find(line);
  if (!entry) return false;
  PathState& path = AddPath(entry[6], line);
  path.type = TypeOf(entry[1][0]);
  path.mode = ModeBits(entry[2]);
  path.owner = entry.Text(3);
  path.group = entry.Text(4);
  if (!entry[7].empty()) path.realpath = CleanPath(JoinPath(Parent(path.path), entry[7]));
  for (const string_view flag : Split(entry[5], ',')) {
    if (flag != "-") path.flags.emplace_back(flag);
  }
  state_.builder.NoteUser(path.owner, state_.context.source);
  return true;
}

bool CommandOutputReader::ReadAttributes(string_view line) {
  static const Pattern kAcl(R"(^\d+: ((?:user|group):.+?|[0-9A-F-]{36})(?: inherited)? (allow|deny) ([\w,]+)$)");
  static const Pattern kPosixAcl(R"(^((?:user|group|mask):[^:]*:[r-][w-][x-])(?:\s+#.*)?$)");
  static const Pattern kXattr(R"(^(?:(.+?): )?(com\.[\w.:#-]*[\w#])(?::.*|\s+-?\d+B?)?$)");
  if (absl::StartsWith(line, "# file: ")) {
    AddPath(line.substr(8), line);
    return true;
  }
  if (entry_) {
    PathState& path = Entry();
    const Match acl = kAcl.Find(line);
    const Match posix = acl ? Match() : kPosixAcl.Find(line);
    if (acl || posix) {
      if (state_.Admit(path.acl.size(), kAclEntries))
        path.acl.push_back(acl ? absl::StrCat(acl[1], " ", acl[2], " ", acl[3]) : posix.Text(1));
      return true;
    }
  }
  const Match xattr = absl::StrContains(line, "com.") ? kXattr.Find(line) : Match();
  if (!xattr) return false;
  const bool well_known =
      OneOf(xattr[2], {"com.apple.quarantine", "com.apple.rootless", "com.apple.file-provider-domain-id"});
  if (program_ == "xattr" || (well_known && (!entry_ || !xattr[1].empty()))) {
    const string_view name = !xattr[1].empty() || operands_.empty() ? xattr[1] : string_view(operands_.back());
    if (!entry_ || Entry().path != Resolve(name)) AddPath(name, line);
  } else if (!entry_ || !xattr[1].empty()) {
    return false;
  }
  std::vector<std::string>& names = Entry().xattrs;
  if (state_.Admit(names.size(), kAttributeNames)) AddOnce(names, xattr[2]);
  return true;
}

bool CommandOutputReader::ReadSegments(string_view line) {
  if ((absl::StartsWith(line, "T ") && absl::StrContains(line, " KEY ")) ||
      (absl::StartsWith(line, "key ") && absl::StrContains(line, " shmid "))) {
    segment_columns_ = Columns(line);
    return true;
  }
  if (!absl::StartsWith(line, "m ") && !(absl::StartsWith(line, "0x") && Has(segment_columns_, "SHMID"))) return false;
  const std::vector<std::string> columns = segment_columns_.empty() ? Columns("T ID KEY") : segment_columns_;
  const std::vector<string_view> cells = Words(line);
  const std::optional<int64_t> id = ToInteger(Cell(columns, cells, Has(columns, "SHMID") ? "SHMID" : "ID"));
  const std::optional<int64_t> key = ToInteger(absl::StripPrefix(Cell(columns, cells, "KEY"), "0x"), 16);
  if (!id || !key) return false;
  AddRow(evidence_.segments, {.shmid = *id,
                              .ipc_key = *key,
                              .attached = ToInteger(Cell(columns, cells, "NATTCH")),
                              .creator = ToInteger(Cell(columns, cells, "CPID")),
                              .text = Shorten(line, 200),
                              .owner = std::string(Cell(columns, cells, "OWNER"))});
  state_.builder.NoteUser(Cell(columns, cells, "OWNER"), state_.context.source);
  return true;
}

bool CommandOutputReader::ReadProcesses(string_view line) {
  if (absl::StrContains(line, "PID ") &&
      (absl::EndsWith(line, " COMMAND") || absl::EndsWith(line, " CMD") || absl::EndsWith(line, " COMM"))) {
    process_columns_ = Columns(line);
    return true;
  }
  if (process_columns_.empty()) return false;
  const std::vector<string_view> cells = Words(line);
  const std::optional<int64_t> pid = ToInteger(Cell(process_columns_, cells, "PID"));
  if (!pid || cells.size() < process_columns_.size()) {
    process_columns_.clear();
    return false;
  }
  // Only the program is kept: arguments can hold secrets.
  const string_view program = cells[process_columns_.size() - 1];
  AddRow(evidence_.processes, {.pid = *pid,
                               .parent = ToInteger(Cell(process_columns_, cells, "PPID")).value_or(0),
                               .name = std::string(BaseName(program)),
                               .executable = std::string(program),
                               .uid = ToInteger(Cell(process_columns_, cells, "UID"))});
  return true;
}

bool CommandOutputReader::ReadSingleLine(string_view line) {
  static const Pattern kSlots(R"(^(?:kern\.sysv\.|kernel\.)shmmni(?::| =) (\d+)$)");
  static const Pattern kId(R"(^uid=(\d+)\(([^)]+)\) gid=)");
  static const Pattern kVersion(R"(^(?:ProductVersion:\s+|OS Version:\s+(?:macOS|Mac OS X) )([\d.]+))");
  if (std::optional<Mount> mount = ParseMountLine(line)) {
    AddRow(evidence_.mounts, *std::move(mount));
  } else if (std::optional<TccGrant> grant = absl::StrContains(line, '|') ? ParseGrantRow(line) : std::nullopt) {
    AddRow(evidence_.tcc_grants, *std::move(grant));
  } else if (const Match slots = absl::StartsWith(line, "kern") ? kSlots.Find(line) : Match()) {
    evidence_.ipc_limits = {{ToInteger(slots[1]).value_or(0), state_.Here()}};
  } else if (const Match id = absl::StartsWith(line, "uid=") ? kId.Find(line) : Match();
             id && (evidence_.machine.user.empty() || evidence_.machine.user == id[2])) {
    evidence_.machine.uid = ToInteger(id[1]);
    evidence_.machine.user = id.Text(2);
  } else if (const Match version = absl::StrContains(line, "Version:") ? kVersion.Find(line) : Match()) {
    evidence_.machine.os = Os::kMacos;
    evidence_.machine.version = version.Text(1);
  } else {
    return false;
  }
  return true;
}

}  // namespace

LineFormat CommandOutputLines() { return {{}, StartReader<CommandOutputReader>}; }

}  // namespace sbdiag
