#include "lib/io/database.h"

#include <sqlite3.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace sbdiag {

namespace {

struct OpenBytes {
  sqlite3_file base;
  const StoredBytes* bytes;
};

const StoredBytes& BytesOf(sqlite3_file* file) { return *reinterpret_cast<OpenBytes*>(file)->bytes; }

int64_t StoredSize(const StoredBytes& bytes) {
  struct stat info{};
  if (bytes.file == nullptr) return static_cast<int64_t>(bytes.memory.size());
  return fstat(bytes.file->get(), &info) == 0 ? info.st_size : 0;
}

int ReadStored(sqlite3_file* file, void* buffer, int amount, sqlite3_int64 offset) {
  const StoredBytes& bytes = BytesOf(file);
  const auto wanted = static_cast<size_t>(amount);
  auto* into = static_cast<char*>(buffer);
  const size_t read = bytes.file != nullptr
                          ? FileStream(*bytes.file, offset, offset + amount).Read(into, wanted)
                          : bytes.memory.copy(into, wanted, std::min(static_cast<size_t>(offset), bytes.memory.size()));
  std::memset(into + read, 0, wanted - read);
  return read == wanted ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

// Without the methods for shared memory, SQLite indexes the log on the heap, provided that its locking is exclusive.
constexpr sqlite3_io_methods kReadOnlyMethods = {
    .iVersion = 1,
    .xClose = [](sqlite3_file*) { return SQLITE_OK; },
    .xRead = ReadStored,
    .xWrite = [](sqlite3_file*, const void*, int, sqlite3_int64) { return SQLITE_READONLY; },
    .xTruncate = [](sqlite3_file*, sqlite3_int64) { return SQLITE_READONLY; },
    .xSync = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xFileSize =
        [](sqlite3_file* file, sqlite3_int64* size) {
          *size = StoredSize(BytesOf(file));
          return SQLITE_OK;
        },
    .xLock = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xUnlock = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xCheckReservedLock = [](sqlite3_file*, int* reserved) { return *reserved = 0; },
    .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file*) { return 4096; },
    .xDeviceCharacteristics = [](sqlite3_file*) { return 0; }};

// A file system that holds one database and nothing else.
class LoneFileSystem {
 public:
  explicit LoneFileSystem(const Database& database)
      : database_(database), name_(absl::StrCat("sbdiag-", reinterpret_cast<uintptr_t>(this))) {
    system_.iVersion = 1;
    system_.szOsFile = sizeof(OpenBytes);
    system_.mxPathname = 64;
    system_.zName = name_.c_str();
    system_.pAppData = this;
    system_.xOpen = Open;
    system_.xDelete = [](sqlite3_vfs*, const char*, int) { return SQLITE_OK; };
    system_.xAccess = [](sqlite3_vfs* system, const char* name, int, int* exists) {
      *exists = static_cast<int>(absl::EndsWith(name, "-wal") && StoredSize(DatabaseOf(system).log) > 0);
      return SQLITE_OK;
    };
    system_.xFullPathname = [](sqlite3_vfs*, const char* name, int size, char* full) {
      sqlite3_snprintf(size, full, "%s", name);
      return SQLITE_OK;
    };
    system_.xRandomness = [](sqlite3_vfs*, int, char*) { return 0; };
    system_.xSleep = [](sqlite3_vfs*, int) { return 0; };
    system_.xCurrentTime = [](sqlite3_vfs*, double*) { return SQLITE_ERROR; };
    sqlite3_vfs_register(&system_, 0);
  }
  ~LoneFileSystem() { sqlite3_vfs_unregister(&system_); }
  LoneFileSystem(const LoneFileSystem&) = delete;
  LoneFileSystem& operator=(const LoneFileSystem&) = delete;

  const char* name() const { return name_.c_str(); }

 private:
  static const Database& DatabaseOf(sqlite3_vfs* system) {
    return static_cast<LoneFileSystem*>(system->pAppData)->database_;
  }

  static int Open(sqlite3_vfs* system, const char* /*name*/, sqlite3_file* file, int flags, int* opened_as) {
    file->pMethods = nullptr;
    if ((flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)) == 0) return SQLITE_CANTOPEN;
    const Database& database = DatabaseOf(system);
    *reinterpret_cast<OpenBytes*>(file) = {{&kReadOnlyMethods},
                                           (flags & SQLITE_OPEN_WAL) != 0 ? &database.log : &database.pages};
    if (opened_as != nullptr) *opened_as = SQLITE_OPEN_READONLY;
    return SQLITE_OK;
  }

  const Database& database_;
  std::string name_;
  sqlite3_vfs system_{};
};

}  // namespace

absl::Status Database::Query(const char* statement, const std::vector<std::string>& arguments,
                             const std::function<void(const Row&)>& visit) const {
  // Its statistics put every allocation of every thread behind one lock.
  [[maybe_unused]] static const int kConfigured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const LoneFileSystem system(*this);
  sqlite3* handle = nullptr;
  int result = sqlite3_open_v2("database", &handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, system.name());
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection(handle, sqlite3_close);
  sqlite3_stmt* rows = nullptr;
  if (result == SQLITE_OK) {
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    // A view in a stranger's file could run for ever.
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, 64 << 20);
    sqlite3_progress_handler(handle, 500'000'000, [](void*) { return 1; }, nullptr);
    sqlite3_exec(handle,
                 "PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF; "
                 "PRAGMA cell_size_check = ON; PRAGMA cache_size = 32",
                 nullptr, nullptr, nullptr);
    result = sqlite3_prepare_v2(handle, statement, -1, &rows, nullptr);
  }
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> prepared(rows, sqlite3_finalize);
  if (result == SQLITE_ERROR)
    return absl::UnimplementedError(absl::StrCat("a database of another shape (", sqlite3_errmsg(handle), ")"));
  if (result == SQLITE_OK) {
    int index = 0;
    for (const std::string& argument : arguments) sqlite3_bind_text(rows, ++index, argument.c_str(), -1, nullptr);
    for (Row row; (result = sqlite3_step(rows)) == SQLITE_ROW; row.clear()) {
      for (int column = 0; column < sqlite3_column_count(rows); ++column) {
        const auto* text = static_cast<const char*>(sqlite3_column_blob(rows, column));
        row.emplace_back(text, static_cast<size_t>(sqlite3_column_bytes(rows, column)));
      }
      visit(row);
    }
  }
  if (result == SQLITE_DONE) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("the database cannot be read (", sqlite3_errmsg(handle), ")"));
}

}  // namespace sbdiag
