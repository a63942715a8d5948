// Gathers the watermarks of all tasks that write to a topic, and reports the least to the topic's readers.
#include <algorithm>
#include <utility>

#include "connect/kafka/progress_reporter.hpp"
#include "host/flink/producer_settings.hpp"
#include "host/flink/stage_task.hpp"

namespace ep::flink {
namespace {

class ReceiptTask final : public StageTask {
 public:
  ReceiptTask(Chain& chain, const Plan& plan)
      : StageTask(chain),
        reporter_(kafka::make_progress_reporter(
            {.config = config_of(chain.head()),
             .group = plan.nodes[chain.place().head].group,
             .topic = chain.head().values_of("--topic").front(),
             .inputs = plan.topics,
             .warn = [&chain](std::string_view message) { chain.out().warn(message); }})) {}

  void open() override { reporter_->begin(); }

  void prepare_commit(StateWriter& out) const override {
    out.time(std::max(inputs().front().watermark(), inputs().front().idle_time()));
  }

  // The other tasks may still be committing this checkpoint, but not the one before.
  void commit(StateReader& prepared) override {
    const std::optional<EventTime> delivered = std::exchange(last_committed_, prepared.time());
    if (delivered) reporter_->report(*delivered);
  }

 private:
  // StageTask keeps all that there is to know.
  void on_event(std::size_t /*input*/, std::string_view /*origin*/, StateReader& /*record*/) override {
    StateReader::fail();
  }
  void on_watermark(Mark /*mark*/) override {}
  void on_idle(Mark /*mark*/) override {}
  void on_input_end(std::size_t /*input*/, Ending /*ending*/) override {}
  void on_end(Ending /*ending*/) override {}
  void save_own(std::size_t /*key_group*/, PieceLog& /*log*/) override {}
  void restore_own(std::string_view /*chunk*/) override {}

  std::unique_ptr<kafka::ProgressReporter> reporter_;
  std::optional<EventTime> last_committed_;
};

}  // namespace

std::unique_ptr<StageTask> make_receipt_task(Chain& chain, const Plan& plan) {
  return std::make_unique<ReceiptTask>(chain, plan);
}

}  // namespace ep::flink
