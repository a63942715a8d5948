#include "operators/join/result_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace ep::join {

ResultWriter::ResultWriter(const Options& options)
    : options_(options), names_{{{"LEFT", options.names[kLeft]}, {"RIGHT", options.names[kRight]}}} {
  const bool may_add_flags = options.kind != Kind::kInner || options.latest;
  for (const std::string& name : options.names) {
    if (may_add_flags && (name == "undecided" || name == "incomplete")) {
      throw UsageError{
          fmt::format("results use the name {} themselves; give the type another with --define", name)};
    }
  }
}

std::string_view ResultWriter::make(const std::array<std::string_view, 2>& objects, Finality finality) {
  text_.clear();
  text_.push_back('{');
  for (const Side side : kSides) {
    names_[side].append_to(text_);
    text_.append(objects[side].empty() ? "null" : objects[side]);
  }
  if (finality == Finality::kUndecided) text_.append(R"(,"undecided":true)");
  if (finality == Finality::kInterrupted) text_.append(R"(,"incomplete":true)");
  text_.push_back('}');
  return text_.view();
}

// Events that were never read cannot undo a pair, unless one of them is a newer version.
void ResultWriter::write_pair(const std::array<std::string_view, 2>& objects, Step& step) {
  const bool is_in_doubt = options_.latest && step.finality() == Finality::kInterrupted;
  step.emit({.object = make(objects, is_in_doubt ? Finality::kInterrupted : Finality::kFinal),
             .time = step.time()});
  ++pairs_;
}

void ResultWriter::reject_pair(const std::array<std::string_view, 2>& objects, const Event& place,
                               std::string_view cause, Step& step) {
  step.reject({.object = make(objects, Finality::kFinal),
               .time = step.time(),
               .input = place.input,
               .line = place.line},
              cause);
}

void ResultWriter::write_unmatched(Side side, std::string_view object, Rank arrival, Step& step) {
  EventTime time = step.time();
  if (options_.tumble) time = floor_to_millisecond(time);
  // The range of a version that nothing replaced has no end.
  if (time == kEndOfTime) time = std::max(step.newest_event_time().value_or(arrival.time), step.watermark());

  // A range that looks only back lies wholly within a complete input.
  Finality finality = step.finality();
  if (finality == Finality::kUndecided && step.time() == arrival.time) finality = Finality::kFinal;

  std::array<std::string_view, 2> objects;
  objects[side] = object;
  step.emit_ranked({.object = make(objects, finality), .time = std::min(time, kLastTime)}, arrival);
  ++unmatched_;
  if (finality == Finality::kUndecided) ++undecided_;
}

void ResultWriter::absorb(ResultWriter& replica) {
  pairs_ += std::exchange(replica.pairs_, 0);
  unmatched_ += std::exchange(replica.unmatched_, 0);
  undecided_ += std::exchange(replica.undecided_, 0);
}

void ResultWriter::report(Stats& stats) const {
  stats.add("pairs", pairs_);
  stats.add("unmatched", unmatched_);
  stats.add("undecided", undecided_);
}

}  // namespace ep::join
