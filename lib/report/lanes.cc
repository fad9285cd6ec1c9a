#include "lib/report/lanes.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_format.h"
#include "lib/report/phrases.h"
#include "lib/text/quoting.h"
#include "lib/text/sorting.h"

namespace sbdiag {

namespace {

// Each x is a percentage and each y is in pixels, so that the picture takes any width and its words keep their size.
constexpr double kTop = 20;
constexpr double kGroupHeight = 22;
constexpr size_t kMostLanes = 400;
constexpr size_t kMostChanges = 9;

// One of the two time scales.
struct Panel {
  absl::Time from;
  absl::Time to;
  int64_t most_ticks = 0;

  bool Shows(absl::Time time) const { return time >= from && time <= to; }
  double X(absl::Time time) const { return 100 * std::clamp(absl::FDivDuration(time - from, to - from), 0.0, 1.0); }
};

std::string Label(double x, double y, string_view style, string_view text) {
  return absl::StrFormat(R"(<text x="%.1f%%" y="%.1f" class="%s">%s</text>)", x, y, style,
                         EscapeMarkup(Printable(text)));
}

std::string Box(double x, double y, double width, double height, string_view style) {
  return absl::StrFormat(R"(<rect x="%.2f%%" y="%.1f" width="%.2f%%" height="%.1f" class="%s"/>)", x, y,
                         std::max(width, 0.4), height, style);
}

std::string Line(double x1, double y1, double x2, double y2, string_view style) {
  return absl::StrFormat(R"(<line x1="%.2f%%" y1="%.1f" x2="%.2f%%" y2="%.1f" class="%s"/>)", x1, y1, x2, y2, style);
}

std::string Cross(double x, double y, double size) {
  return absl::StrFormat(
      R"(<svg x="%1$.2f%%" y="%2$.1f"><path d="M-%3$.1f -%3$.1fL%3$.1f %3$.1fM%3$.1f -%3$.1fL-%3$.1f %3$.1f" class="failure"/></svg>)",
      x, y, size);
}

std::string Ring(double x, double y, double size) {
  return absl::StrFormat(R"(<circle cx="%.2f%%" cy="%.1f" r="%.1f" class="recovery"/>)", x, y, size);
}

std::string DrawLane(const SessionOutcome& session, const Panel& panel, double middle, double height) {
  std::string svg;
  const auto bar = [&](const Interval& span, string_view style) {
    if (span.to >= panel.from && span.from <= panel.to)
      svg +=
          Box(panel.X(span.from), middle - (height * 0.3), panel.X(span.to) - panel.X(span.from), height * 0.6, style);
  };
  for (const Interval& span : session.active) bar(span, "active");
  if (session.stall) bar(*session.stall, "stall");
  const double mark = std::clamp(height * 0.2, 2.0, 4.0);
  double last = -100;
  for (const absl::Time time : session.failures) {
    if (panel.Shows(time) && panel.X(time) - last > 3.5) svg += Cross(last = panel.X(time), middle, mark);
  }
  if (session.recovery && panel.Shows(*session.recovery)) svg += Ring(panel.X(*session.recovery), middle, mark);
  return svg;
}

// A narrow screen leaves out every other tick, where there are many.
std::string DrawAxis(const Panel& panel, absl::TimeZone zone, double bottom) {
  const int64_t span = absl::ToInt64Seconds(panel.to - panel.from);
  int64_t step = ((span / panel.most_ticks / 86'400) + 1) * 86'400;
  for (const int64_t round : {43'200, 21'600, 10'800, 7'200, 3'600, 1'800, 900, 600, 300, 120, 60, 30, 15, 10, 5}) {
    if (span / round < panel.most_ticks) step = round;
  }
  const char* format = step < 60 ? "%H:%M:%S" : "%H:%M";
  const int64_t offset = zone.At(panel.from).offset;
  std::string svg;
  for (int64_t count = ((absl::ToUnixSeconds(panel.from) + offset) / step) + 1;; ++count) {
    const absl::Time time = absl::FromUnixSeconds((count * step) - offset);
    if (!panel.Shows(time)) return svg;
    absl::StrAppend(&svg, Line(panel.X(time), kTop - 4, panel.X(time), bottom, "grid"),
                    Label(panel.X(time), kTop - 8, span / step >= 4 && count % 2 == 1 ? "tick minor" : "tick",
                          absl::FormatTime(step >= 86'400 ? "%m-%d" : format, time, zone)));
  }
}

// The overview spans the activity, but no more than a few hours beyond the incident.
Panel Overview(const Incident& incident, absl::Time first, absl::Time last) {
  const absl::Time end = incident.recovery.value_or(incident.last_seen.value_or(last));
  absl::Time from = first;
  absl::Time to = std::max(end, last);
  for (const SessionOutcome& session : incident.sessions) {
    if (session.active.empty()) continue;
    from = std::min(from, session.active.front().from);
    to = std::max(to, session.active.back().to);
  }
  from = std::max(from, first - absl::Hours(3));
  to = std::min(to, std::max(end, last) + absl::Hours(3));
  const absl::Duration margin = std::max((to - from) / 60, absl::Seconds(5));
  return {from - margin, to + margin, 8};
}

std::string DrawLegend() {
  const std::pair<std::string, const char*> keys[] = {{Box(0, 1, 100, 10, "active"), "activity"},
                                                      {Box(0, 1, 100, 10, "stall"), "log stalled"},
                                                      {Cross(50, 6, 4), "failure"},
                                                      {Ring(50, 6, 4), "recovery"},
                                                      {Box(25, 0, 50, 12, "onset"), "onset"},
                                                      {Line(50, 0, 50, 12, "change"), "change"}};
  std::string html;
  for (const auto& [svg, name] : keys) absl::StrAppend(&html, "<span><svg>", svg, "</svg>", name, "</span> ");
  return html;
}

class Chart {
 public:
  Chart(const Incident& incident, absl::TimeZone zone, bool with_host)
      : incident_(incident), zone_(zone), with_host_(with_host) {
    for (const SessionOutcome& session : incident.sessions) lanes_.push_back(&session);
    SortBy(lanes_, [](const SessionOutcome* one) { return one->state; });
    lanes_.resize(std::min(lanes_.size(), kMostLanes));
    SortBy(lanes_, [](const SessionOutcome* one) { return std::tie(one->account, one->state, one->onset); });
  }

  std::string Draw(absl::Time first, absl::Time last) const {
    const Panel overview = Overview(incident_, first, last);
    const absl::Duration margin = std::max(last - first, absl::Seconds(15));
    const Panel close{first - margin, last + margin, 3};
    std::vector<absl::Time> changes;
    std::string key;
    for (const NearbyChange& change : incident_.changes) {
      if (change.circumstantial || !overview.Shows(change.time) || changes.size() >= kMostChanges) continue;
      changes.push_back(change.time);
      absl::StrAppend(&key, "<li>", FormatClock(change.time, zone_), " ",
                      EscapeMarkup(Printable(Shorten(change.text, 160))), "</li>");
    }
    std::string html = DrawPanel(overview, absl::FormatTime("%Y-%m-%d, ", first, zone_) + ZoneLabel(first, zone_),
                                 {first, last}, changes);
    if (3 * (close.to - close.from) < overview.to - overview.from)
      html += DrawPanel(close, "Close-up of the onset", {first, last}, {});
    const size_t hidden = incident_.sessions.size() - lanes_.size();
    return absl::StrCat(
        "<figure>", html, "<figcaption>", DrawLegend(),
        R"svg(<svg><pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path d="M1 0V5" class="hatch"/></pattern></svg>)svg",
        "<ol>", key, "</ol>", hidden > 0 ? absl::StrCat(hidden, " more sessions are not drawn.") : "",
        "</figcaption></figure>");
  }

 private:
  std::string GroupLabel(const std::string& account) const {
    const auto count = [&](bool hit) {
      return absl::c_count_if(incident_.sessions, [&](const SessionOutcome& one) {
        return one.account == account && (!hit || one.state == State::kAffected);
      });
    };
    return absl::StrCat(account.empty() ? "no account" : Shorten(account, 30), ": ", count(true), " of ", count(false),
                        " affected");
  }

  std::string DrawPanel(const Panel& panel, string_view caption, Interval onset,
                        const std::vector<absl::Time>& changes) const {
    // Lanes thin out so that a few hundred still fit one screen; then only groups are labelled.
    const double height = std::clamp(640.0 / static_cast<double>(lanes_.size()), 3.0, 22.0);
    std::string names;
    std::string plot;
    double y = kTop;
    for (size_t i = 0; i < lanes_.size(); ++i, y += height) {
      const SessionOutcome& session = *lanes_[i];
      if (i == 0 || session.account != lanes_[i - 1]->account) {
        names += Label(0, y + 17, "group", GroupLabel(session.account));
        plot += Line(0, y + 2, 100, y + 2, "grid");
        y += kGroupHeight;
      }
      const std::string name = SessionName(session, with_host_);
      if (height >= 12) names += Label(4, y + (height / 2) + 4, "", Shorten(name, 13));
      absl::StrAppend(&plot, "<g><title>", EscapeMarkup(Printable(name)), ": ", Name(session.state), "</title>",
                      DrawLane(session, panel, y + (height / 2), height), "</g>");
    }
    std::string back = DrawAxis(panel, zone_, y) +
                       Box(panel.X(onset.from), kTop, panel.X(onset.to) - panel.X(onset.from), y - kTop, "onset");
    // Numbers that would overlap go on a second row.
    for (size_t i = 0; i < changes.size(); ++i) {
      const double x = panel.X(changes[i]);
      const double end = y + (i % 2 == 1 && x - panel.X(changes[i - 1]) < 4 ? 14 : 2);
      absl::StrAppend(&back, Line(x, kTop, x, end, "change"), Label(x, end + 12, "number", absl::StrCat(i + 1)));
    }
    return absl::StrFormat(
        R"(<div class="panel"><p>%1$s</p><div class="plot"><svg class="names" height="%2$.0f">%3$s</svg>)"
        R"(<svg height="%2$.0f" role="img" aria-label="Sessions over time">%4$s%5$s</svg></div></div>)",
        caption, y + (changes.empty() ? 6 : 28), names, back, plot);
  }

  const Incident& incident_;
  absl::TimeZone zone_;
  bool with_host_;
  std::vector<const SessionOutcome*> lanes_;
};

}  // namespace

std::string DrawLanes(const Incident& incident, absl::TimeZone zone, bool with_host) {
  if (incident.sessions.empty() || !incident.onset.first || !incident.onset.last) return "";
  return Chart(incident, zone, with_host).Draw(*incident.onset.first, *incident.onset.last);
}

}  // namespace sbdiag
