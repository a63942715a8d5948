#include "connect/kafka/receipt.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "core/base/size.hpp"

namespace ep::kafka {
namespace {

using std::chrono::milliseconds;

// The default of the brokers' offset.metadata.max.bytes.
constexpr std::size_t kMostBytes = 4 * kKiB;

std::int64_t to_millis(Duration since_1970) {
  return std::chrono::floor<milliseconds>(std::max(since_1970, kFirstTime.time_since_epoch())).count();
}

}  // namespace

std::string Receipt::text() const {
  std::ostringstream out;
  out << mark.messages << ' ' << mark.run << ' ' << owner;
  const std::string without_progress = out.str();
  if (progress && progress->watermark != kEndOfTime) {
    out << ' ' << to_millis(progress->watermark.time_since_epoch()) << ' '
        << to_millis(progress->reported_at.time_since_epoch());
    for (const std::string& input : progress->inputs) out << ' ' << std::quoted(input);
  }
  return out.view().size() <= kMostBytes ? out.str() : without_progress;
}

std::optional<Receipt> Receipt::parse(std::string_view text) {
  std::istringstream in{std::string{text}};
  Receipt receipt;
  if (!(in >> receipt.mark.messages >> receipt.mark.run >> receipt.owner)) return std::nullopt;
  std::int64_t watermark = 0;
  std::int64_t reported_at = 0;
  if (!(in >> watermark >> reported_at)) return receipt;
  const EventTime time{milliseconds{watermark}};
  receipt.progress = {time > kFirstTime ? time : kBeginningOfTime, ProcessingTime{milliseconds{reported_at}}};
  for (std::string input; in >> std::quoted(input);) receipt.progress->inputs.push_back(input);
  return receipt;
}

}  // namespace ep::kafka
