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

  void renew_last_receipt() override {
    try {
      const std::optional<Receipt> last = Receipt::parse(group_.metadata({options_.topic, 0}));
      if (last && last->progress) group_.commit_and_wait(receipt_for(last->progress->watermark));
    } catch (const Failure& failure) {
      options_.warn(fmt::format("warning: {}. So the readers of topic {} may not wait for this pipeline",
                                failure.what(), options_.topic));
    }
  }

  void report(EventTime watermark) override {
    client_.serve();
    group_.commit(receipt_for(watermark));
  }

 private:
  Commits receipt_for(EventTime watermark) const {
    const Receipt receipt{.progress = Progress{watermark, io::now(), options_.inputs}};
    return {{{options_.topic, 0}, {.metadata = receipt.text()}}};
  }

  Options options_;
  Client client_;
  Group group_;
};

}  // namespace

std::unique_ptr<ProgressReporter> make_progress_reporter(ProgressReporter::Options options) {
  return std::make_unique<GroupReporter>(std::move(options));
}

}  // namespace ep::kafka
