#include "connect/source/stall_detector.hpp"

namespace ep::source {

std::optional<StallDetector::Stall> StallDetector::pass_time(Duration elapsed) {
  constexpr Duration kStall = std::chrono::seconds{10};
  constexpr Duration kBetweenReports = std::chrono::minutes{10};
  clock_ += elapsed;
  const std::optional<SplitId> holder = splits_.holding_back();
  if (holder && holder == suspect_ && clock_ - suspected_at_ < kStall) return std::nullopt;

  const std::optional<Stall> stall = holder && holder == suspect_ ? judge(*holder) : std::nullopt;
  suspect_ = holder;
  suspected_at_ = clock_;
  has_had_event_ = false;
  std::erase_if(reported_at_, [&](const auto& report) { return clock_ - report.second >= kBetweenReports; });
  return stall && reported_at_.emplace(stall->split, clock_).second ? stall : std::nullopt;
}

std::optional<StallDetector::Stall> StallDetector::judge(SplitId id) const {
  constexpr Duration kFarBehind = std::chrono::minutes{1};
  const SplitWatermarks::Split& split = splits_[id];
  if (!has_had_event_) {
    // A quiet split that is caught up delays nothing unless others have moved on.
    const bool is_harmless = split.caught_up && !split.interrupted && split.newest >= splits_.newest();
    return is_harmless ? std::nullopt : std::optional{Stall{id, std::nullopt}};
  }
  if (split.is_in_backlog() || split.newest == kBeginningOfTime) return std::nullopt;
  const Duration behind = splits_.most_trusted() - split.newest;
  return behind >= kFarBehind ? std::optional{Stall{id, behind}} : std::nullopt;
}

}  // namespace ep::source
