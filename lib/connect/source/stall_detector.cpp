#include "connect/source/stall_detector.hpp"

namespace ep::source {
namespace {

constexpr Duration kStall = std::chrono::seconds{10};
constexpr Duration kFarBehind = std::chrono::minutes{1};
constexpr Duration kBetweenReports = std::chrono::minutes{10};

}  // namespace

std::optional<StallDetector::Stall> StallDetector::pass_time(Duration elapsed) {
  clock_ += elapsed;
  const std::optional<SplitId> holder = splits_.holding_back();
  if (std::exchange(suspect_, holder) != holder) suspected_at_ = last_event_at_ = clock_;
  if (!holder || clock_ - suspected_at_ < kStall) return std::nullopt;
  const std::optional<Stall> stall = judge(*holder);
  if (!stall || clock_ < next_report_at_[*holder]) return std::nullopt;
  next_report_at_[*holder] = clock_ + kBetweenReports;
  return stall;
}

std::optional<StallDetector::Stall> StallDetector::judge(SplitId id) const {
  const SplitWatermarks::Split& split = splits_[id];
  if (clock_ - last_event_at_ >= kStall) {
    // A quiet split that is caught up delays nothing unless others have moved on.
    const bool is_harmless = split.caught_up && !split.interrupted && split.newest >= splits_.newest();
    return is_harmless ? std::nullopt : std::optional{Stall{id, std::nullopt}};
  }
  if (split.is_in_backlog() || split.newest == kBeginningOfTime) return std::nullopt;
  const Duration behind = splits_.most_trusted() - split.newest;
  return behind >= kFarBehind ? std::optional{Stall{id, behind}} : std::nullopt;
}

}  // namespace ep::source
