#include "connect/kafka/progress_reporter.hpp"

#include <fmt/format.h>

#include <utility>

#include "connect/io/clock.hpp"
#include "connect/kafka/group.hpp"
#include "connect/kafka/receipt.hpp"

namespace ep::kafka {
namespace {

class GroupReporter final : public ProgressReporter {
 public:
  explicit GroupReporter(Options options)
      : options_(std::move(options)),
        client_(options_.config, {.fixed = {{"group.id", options_.group}, {"enable.auto.commit", "false"}}},
                options_.warn),
        group_(client_, options_.group, options_.warn) {}

  void begin() override {
    try {
      const std::optional<Receipt> last = Receipt::parse(group_.metadata({options_.topic, 0}));
      if (last && last->progress) watermark_ = last->progress->watermark;
      group_.commit_and_wait(receipt_for(watermark_));
    } catch (const Failure& failure) {
      options_.warn(fmt::format("warning: {}. So the readers of topic {} may not wait for this pipeline",
                                failure.what(), options_.topic));
    }
  }

  void report(EventTime watermark) override {
    client_.serve();
    if (watermark > kFirstTime) watermark_ = watermark;
    const bool is_in_vain = watermark_ == kBeginningOfTime && io::now() - started_at_ > kTimeToFirstWatermark;
    group_.commit(receipt_for(is_in_vain ? kEndOfTime : watermark_));
  }

 private:
  Commits receipt_for(EventTime watermark) const {
    const Receipt receipt{.progress = Progress{watermark, io::now(), options_.inputs}};
    return {{{options_.topic, 0}, {.metadata = receipt.text()}}};
  }

  Options options_;
  Client client_;
  Group group_;
  EventTime watermark_ = kBeginningOfTime;
  ProcessingTime started_at_ = io::now();
};

}  // namespace

std::unique_ptr<ProgressReporter> make_progress_reporter(ProgressReporter::Options options) {
  return std::make_unique<GroupReporter>(std::move(options));
}

}  // namespace ep::kafka
