#include "lib/parse/framing/skim.h"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

#include "absl/strings/strip.h"
#include "lib/parse/framing/line_chunks.h"
#include "lib/parse/framing/long_line.h"
#include "lib/parse/framing/paste.h"
#include "lib/parse/framing/skimmed_line.h"
#include "lib/text/vectorised.h"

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
  int64_t dropped = 0;  // idle records
};

// Whether cleaning a pasted line would leave this message as it is.
bool IsCleanPaste(string_view message) {
  return IsPlainAscii(message) && !absl::StrContains(message, '\\') && !absl::StrContains(message, '\t');
}

// Whether the reader would find nothing more in the message than the denial itself.
bool IsPlain(const DenialLine& denial, const Vocabulary& vocabulary) {
  // A sandboxd report's "Violation:" and "MetaData:" say its denial again.
  if (denial.text.size() > kLongestMessage || denial.text[0] == 'V' || denial.text[0] == 'M') return false;
  if (denial.target.empty()) return !vocabulary.OperationNamed(denial.operation).has_target;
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
    batch.dropped = 0;
    // A record is spared the reader only if another follows it: what else comes next may be its tail, or the end.
    Survivor last;
    bool last_idle = false;
    const auto settle = [&](bool record_follows) {
      if (record_follows && last_idle) {
        ++batch.dropped;
        return;
      }
      if (!record_follows) last.denial.reset();
      batch.survivors.push_back(last);
    };
    for (string_view rest = batch.chunk.text; !rest.empty();) {
      const size_t pretty = PrettyRecordSize(rest);
      const size_t size = pretty > 0 ? pretty : std::min(rest.find('\n'), rest.size());
      const string_view raw = rest.substr(0, size);
      const string_view unit = absl::StripSuffix(raw, "\r");
      rest.remove_prefix(std::min(size + 1, rest.size()));
      const SkimmedLine skimmed = pretty > 0 ? SkimObject(unit, lexicon_) : SkimLine(unit, lexicon_);
      if (batch.lines > 0) settle(skimmed.record);
      last.line = batch.lines;
      last.raw = raw;
      last.denial.reset();
      last_idle = skimmed.idle;
      if (skimmed.record && !skimmed.idle) ParsePlainDenial(unit, skimmed.raw_message, batch.messages, last);
      batch.lines += 1 + (pretty > 0 ? CountNewlines(unit) : 0);
    }
    settle(false);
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

  void ParsePlainDenial(string_view unit, string_view raw_message, std::string& arena, Survivor& survivor) {
    if (raw_message.empty()) {
      const LogRecord record = SplitLogLine(unit, zone_);
      if (record.unified && IsCleanPaste(record.message)) TakePlainDenial(record, survivor);
      return;
    }
    // A record of `--style json` is parted from its braces.
    std::optional<LogRecord> record = absl::ConsumePrefix(&unit, "},")
                                          ? PickRecord(absl::StrCat(unit, "}"), json_, zone_)
                                          : PickRecord(unit, json_, zone_);
    if (!record || !AllBytes(record->message, [](char c) { return c >= ' ' && c <= '~'; })) return;
    const size_t start = arena.size();
    arena.append(record->message.data(), record->message.size());
    record->message = string_view(arena).substr(start);
    TakePlainDenial(*record, survivor);
  }

  void TakePlainDenial(const LogRecord& record, Survivor& survivor) const {
    if (!record.MayReportDenials()) return;
    survivor.denial = ParseDenial(record.message);
    survivor.stamp = record.stamp;
    if (survivor.denial && !IsPlain(*survivor.denial, lexicon_.vocabulary())) survivor.denial.reset();
  }

  const Lexicon& lexicon_;
  absl::TimeZone zone_;
  JsonReader json_;
};

// Batches are read in order, sifted in parallel and delivered in order. Whoever finishes the batch
// that is due delivers it and any that wait behind it, so no worker waits for another's sifting.
class Pipeline {
 public:
  Pipeline(ByteStream& bytes, TextReader& reader, EvidenceBuilder& builder)
      : chunker_(bytes, builder.options().chunk_bytes), reader_(reader), builder_(builder), zone_(builder.zone()) {}

  // Takes up to `most` batches through. Returns whether there may be more. It never throws: the batch that was in hand
  // would never come due, so the failure stops every worker and becomes the status.
  bool Work(int64_t most) {
    try {
      Sifter sifter(builder_.lexicon(), zone_);
      while (most > 0 && Step(sifter)) --most;
      return most == 0;
    } catch (const std::bad_alloc&) {
      Stop(absl::StatusCode::kResourceExhausted, "out of memory");
    } catch (const std::exception& error) {
      Stop(absl::StatusCode::kInternal, error.what());
    } catch (...) {
      Stop(absl::StatusCode::kInternal, "an unknown exception");
    }
    return false;
  }

  // For when every worker has ended.
  absl::Status status() const {
    if (stopped_ == absl::StatusCode::kOk) return chunker_.status();
    return {stopped_, absl::StrCat("reading stopped after line ", lines_, ": ", why_stopped_.data())};
  }

 private:
  static constexpr size_t kMostWaitingBytes = size_t{8} << 20;

  // Allocates nothing, since memory may be what ran out.
  void Stop(absl::StatusCode code, string_view why) {
    const std::scoped_lock lock(mutex_);
    if (stopped_ != absl::StatusCode::kOk) return;
    stopped_ = code;
    why.copy(why_stopped_.data(), why_stopped_.size() - 1);
    drained_.notify_all();
  }

  // Returns false when the input has ended.
  bool Step(Sifter& sifter) {
    std::unique_ptr<Batch> batch = TakeFreeBatch();
    if (batch == nullptr) return false;
    int64_t index = 0;
    {
      const std::scoped_lock reading(read_mutex_);
      if (!chunker_.Next(batch->chunk)) return false;
      index = next_read_++;
    }
    sifter.Sift(*batch);
    Deliver(index, std::move(batch));
    return true;
  }

  // Null once a worker has failed.
  std::unique_ptr<Batch> TakeFreeBatch() {
    std::unique_lock lock(mutex_);
    drained_.wait(lock, [&] { return stopped_ != absl::StatusCode::kOk || waiting_bytes_ < kMostWaitingBytes; });
    if (stopped_ != absl::StatusCode::kOk) return nullptr;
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
    builder_.evidence().log_records += batch.dropped;
    for (const Survivor& survivor : batch.survivors) {
      int64_t number = lines_ + survivor.line + 1;
      if (survivor.denial) {
        reader_.ReadDenial(*survivor.denial, survivor.stamp, number);
      } else if (!absl::StartsWith(survivor.raw, "},{\n")) {
        reader_.ReadLine(survivor.raw, number);
      } else {
        for (const string_view line : Lines(survivor.raw)) reader_.ReadLine(line, number++);
        reader_.ReadLine("}", number);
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
  absl::StatusCode stopped_ = absl::StatusCode::kOk;
  std::array<char, 200> why_stopped_{};

  TextReader& reader_;
  EvidenceBuilder& builder_;
  absl::TimeZone zone_;
  int64_t lines_ = 0;
};

}  // namespace

absl::Status Skim(ByteStream& bytes, TextReader& reader, EvidenceBuilder& builder) {
  Pipeline pipeline(bytes, reader, builder);
  // Threads are started only for an input that outlasts its first two chunks.
  if (pipeline.Work(2)) {
    // One thread reads at a time, which eight sifters are enough to keep busy.
    const int asked = builder.options().threads;
    const int threads = std::clamp(asked > 0 ? asked : static_cast<int>(std::thread::hardware_concurrency()), 1, 8);
    std::vector<std::thread> workers;
    const auto work = [&] { pipeline.Work(INT64_MAX); };
    workers.reserve(static_cast<size_t>(threads));
    try {
      for (int i = 1; i < threads; ++i) workers.emplace_back(work);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a sandbox may refuse threads, and fewer will do
    }
    work();
    for (std::thread& worker : workers) worker.join();
  }
  return pipeline.status();
}

}  // namespace sbdiag
