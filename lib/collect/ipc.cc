#include "lib/collect/collector.h"
#include "lib/collect/fact_line.h"

namespace sbdiag {

void CollectIpc(const Plan& plan, Haul& haul) {
  absl::StatusOr<SegmentTable> table = plan.host->Segments();
  if (!table.ok()) return haul.Add("ipc.jsonl", SourceKind::kIpc, "", table.status());
  for (Segment& segment : table->segments) {
    // A creator in another pid namespace shows as 0, and a refusal tells nothing: both stay unknown.
    if (segment.creator.value_or(0) <= 0) continue;
    const absl::Status creator = plan.host->DescribeProcess(*segment.creator).status();
    if (creator.ok() || absl::IsNotFound(creator)) segment.creator_alive = creator.ok();
  }
  haul.Add("ipc.jsonl", SourceKind::kIpc,
           (table->slots ? FactLine(IpcLimit{*table->slots}) : "") + FactLines(table->segments));
}

}  // namespace sbdiag
