#include "lib/parse/skim.h"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "lib/parse/line_chunks.h"

namespace sbdiag {

namespace {

// What a worker hands on: raw lines for the reader, or a denial that it has parsed.
struct Survivor {
  int64_t line = 0;  // within the chunk, from 0
  string_view raw;
  std::optional<DenialLine> denial;
  std::optional<Stamp> stamp;
};

struct Batch {
  Chunk chunk;
  std::string messages;  // unescaped; never grows past its reserve, so views into it hold
  std::vector<Survivor> survivors;
  int64_t lines = 0;
  int64_t records = 0;
};

bool StartsWithDate(string_view line) {
  return line.size() > 20 && line[4] == '-' && line[13] == ':' && IsDigit(line[0]);
}

// Whether cleaning a pasted line would leave this message as it is.
bool IsCleanPaste(string_view message) {
  static constexpr std::array<bool, 256> kOdd = [] {
    std::array<bool, 256> odd{};
    for (size_t c = 0; c < odd.size(); ++c)
      odd[c] = c < ' ' || c > '~' || c == '&' || c == '\\' || c == '<' || c == '^';
    return odd;
  }();
  return std::none_of(message.begin(), message.end(), [](char c) { return kOdd[static_cast<unsigned char>(c)]; });
}

// Whether the reader would find nothing more in the message than the denial itself.
bool IsPlain(const DenialLine& denial) {
  if (denial.target.empty()) return !NeedsTarget(denial.operation);
  return denial.target.data() + denial.target.size() == denial.text.data() + denial.text.size();
}

class Sifter {
 public:
  Sifter(const Lexicon& lexicon, absl::TimeZone zone) : lexicon_(lexicon), zone_(zone) {}

  void Sift(Batch& batch) {
    batch.survivors.clear();
    batch.messages.clear();
    batch.messages.reserve(batch.chunk.text.size());
    batch.lines = 0;
    batch.records = 0;
    for (string_view rest = batch.chunk.text; !rest.empty();) {
      const size_t pretty = PrettyRecordSize(rest);
      const size_t size = pretty > 0 ? pretty : std::min(rest.find('\n'), rest.size());
      const string_view unit = rest.substr(0, size);
      rest.remove_prefix(std::min(size + 1, rest.size()));
      // A chunk's last record is always read, for its time: it may be the newest.
      if (rest.empty() || !Handle(unit, pretty > 0, batch))
        batch.survivors.push_back({.line = batch.lines, .raw = unit});
      batch.lines += 1 + (pretty > 0 ? CountNewlines(unit) : 0);
    }
  }

 private:
  static int64_t CountNewlines(string_view text) {
    // Byte-wide sums of fixed blocks, which compilers turn into vector code.
    constexpr size_t kBlock = 128;
    int64_t count = 0;
    for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
      unsigned char sum = 0;
      for (size_t i = 0; i < kBlock; ++i)
        sum = static_cast<unsigned char>(sum + static_cast<int>(text.data()[i] == '\n'));
      count += sum;
    }
    return count + std::count(text.begin(), text.end(), '\n');
  }

  // A record of `--style json` runs from a "},{" line to the next line that starts with a brace.
  static size_t PrettyRecordSize(string_view rest) {
    if (!absl::StartsWith(rest, "},{\n")) return 0;
    size_t brace = rest.find('}', 4);
    while (brace != string_view::npos && rest[brace - 1] != '\n') brace = rest.find('}', brace + 1);
    return brace == string_view::npos ? 0 : brace - 1;
  }

  // Returns whether the reader need not see this line, or this multi-line record.
  bool Handle(string_view unit, bool pretty, Batch& batch) {
    if (absl::EndsWith(unit, "\r")) unit.remove_suffix(1);
    if (pretty || absl::StartsWith(unit, "{\"")) {
      const std::optional<string_view> message = pretty || unit.back() == '}' ? FindRawMessage(unit) : std::nullopt;
      if (!message) return false;
      if (!lexicon_.Mentions(*message)) return ++batch.records > 0;
      if (const std::optional<LogRecord> plain =
              pretty ? std::nullopt : plain_.Read(unit, *message, zone_, batch.messages))
        return KeepDenial(*plain, plain->message, batch);
      // The pretty record's own braces are its opening line's last byte and the next line's first.
      const std::optional<LogRecord> record =
          json_.Read(pretty ? string_view(unit.data() + 2, unit.size()) : unit, zone_);
      if (!record || absl::StrContains(record->message, '\n')) return false;
      const size_t start = batch.messages.size();
      batch.messages.append(record->message.data(), record->message.size());
      return KeepDenial(*record, string_view(batch.messages).substr(start), batch);
    }
    if (!StartsWithDate(unit) || absl::StrContains(unit, '\x1b')) return false;
    const string_view after_date = unit.substr(19);
    if (!lexicon_.Mentions(after_date)) return absl::StrContains(after_date, '$') ? false : ++batch.records > 0;
    const LogRecord record = SplitLogLine(unit, zone_);
    return record.unified && IsCleanPaste(record.message) && KeepDenial(record, record.message, batch);
  }

  static bool KeepDenial(const LogRecord& record, string_view message, Batch& batch) {
    const std::optional<DenialLine> denial = record.MayReportDenials() ? ParseDenial(message) : std::nullopt;
    if (!denial || !IsPlain(*denial)) return false;
    batch.survivors.push_back({.line = batch.lines, .denial = denial, .stamp = record.stamp});
    ++batch.records;
    return true;
  }

  const Lexicon& lexicon_;
  absl::TimeZone zone_;
  PlainRecordReader plain_;
  JsonRecordReader json_;
};

// Batches are read in order, sifted in parallel and delivered in order. Whoever finishes the batch
// that is due delivers it and any that wait behind it, so no worker waits for another's sifting.
class Pipeline {
 public:
  Pipeline(ByteStream& bytes, TextReader& reader, EvidenceBuilder& builder)
      : chunker_(bytes, builder.options().chunk_bytes), reader_(reader), builder_(builder), zone_(builder.zone()) {}

  // Returns false when the input has ended.
  bool Step(Sifter& sifter) {
    std::unique_ptr<Batch> batch = TakeFreeBatch();
    int64_t index = 0;
    {
      const std::unique_lock<std::mutex> reading = Acquire(read_mutex_);
      if (!chunker_.Next(batch->chunk)) return false;
      index = next_read_++;
    }
    sifter.Sift(*batch);
    Deliver(index, std::move(batch));
    return true;
  }

  void Work() {
    Sifter sifter(builder_.lexicon(), zone_);
    while (Step(sifter)) {
    }
  }

  absl::Status status() const { return chunker_.status(); }

 private:
  static constexpr size_t kMostWaitingBytes = size_t{8} << 20;

  // The lock is held for less time than a sleep and a wake-up take.
  static std::unique_lock<std::mutex> Acquire(std::mutex& mutex) {
    for (int tries = 0; tries < 2000; ++tries) {
      if (mutex.try_lock()) return {mutex, std::adopt_lock};
      std::this_thread::yield();
    }
    return std::unique_lock(mutex);
  }

  std::unique_ptr<Batch> TakeFreeBatch() {
    std::unique_lock lock(mutex_);
    drained_.wait(lock, [&] { return waiting_bytes_ < kMostWaitingBytes; });
    if (free_.empty()) return std::make_unique<Batch>();
    std::unique_ptr<Batch> batch = std::move(free_.back());
    free_.pop_back();
    return batch;
  }

  void Deliver(int64_t index, std::unique_ptr<Batch> batch) {
    std::unique_lock lock(mutex_);
    waiting_bytes_ += batch->chunk.text.size();
    waiting_.emplace(index, std::move(batch));
    // While one thread delivers, next_due_ names a batch that is no longer waiting, so no other starts.
    while (auto due = waiting_.extract(next_due_)) {
      lock.unlock();
      Read(*due.mapped());
      lock.lock();
      ++next_due_;
      waiting_bytes_ -= due.mapped()->chunk.text.size();
      if (due.mapped()->chunk.capacity <= 4 * builder_.options().chunk_bytes) free_.push_back(std::move(due.mapped()));
      drained_.notify_all();
    }
  }

  void Read(const Batch& batch) {
    builder_.evidence().log_records += batch.records;
    for (const Survivor& survivor : batch.survivors) {
      int64_t number = lines_ + survivor.line + 1;
      if (survivor.denial) {
        reader_.ReadDenial(*survivor.denial, survivor.stamp, number);
      } else if (!absl::StartsWith(survivor.raw, "},{\n")) {
        reader_.ReadLine(survivor.raw, number);
      } else {
        const int64_t first = number;
        for (const string_view line : Lines(survivor.raw)) reader_.ReadLine(line, number++);
        reader_.ReadLine("}", first);
      }
    }
    lines_ += batch.lines;
    if (builder_.options().on_progress) builder_.options().on_progress(batch.chunk.text.size());
  }

  std::mutex read_mutex_;
  LineChunker chunker_;
  int64_t next_read_ = 0;

  std::mutex mutex_;
  std::condition_variable drained_;
  std::map<int64_t, std::unique_ptr<Batch>> waiting_;
  std::vector<std::unique_ptr<Batch>> free_;
  size_t waiting_bytes_ = 0;
  int64_t next_due_ = 0;

  TextReader& reader_;
  EvidenceBuilder& builder_;
  absl::TimeZone zone_;
  int64_t lines_ = 0;
};

}  // namespace

absl::Status Skim(ByteStream& bytes, TextReader& reader, EvidenceBuilder& builder) {
  Pipeline pipeline(bytes, reader, builder);
  Sifter sifter(builder.lexicon(), builder.zone());
  // Threads are started only for an input that outlasts its first two chunks.
  if (pipeline.Step(sifter) && pipeline.Step(sifter)) {
    // One thread reads at a time, which eight sifters are enough to keep busy.
    const int asked = builder.options().threads;
    const int threads = std::clamp(asked > 0 ? asked : static_cast<int>(std::thread::hardware_concurrency()), 1, 8);
    std::vector<std::thread> workers;
    for (int i = 1; i < threads; ++i) workers.emplace_back([&] { pipeline.Work(); });
    pipeline.Work();
    for (std::thread& worker : workers) worker.join();
  }
  return pipeline.status();
}

}  // namespace sbdiag
