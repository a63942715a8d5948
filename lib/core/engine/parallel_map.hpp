// Shares the events of a block among replicas of an operator without state, and keeps their order.
#pragma once

#include <memory>
#include <vector>

#include "core/engine/operator.hpp"

namespace ep {

class ParallelMap final : public Operator {
 public:
  // `op` can be replicated, and the stream's events last until flush().
  explicit ParallelMap(const Operator& op);
  ~ParallelMap() override;

  const json::Projection& projection() const override { return op_.projection(); }
  void on_start(const StreamInfo& info, Output& out) override;
  void on_event(const Event& event, ProcessingTime now, Output& out) override;
  void on_watermark(Mark mark, ProcessingTime now, Output& out) override;
  void on_idle(Mark mark, ProcessingTime now, Output& out) override;
  void flush(Output& out) override;
  void say_totals(Output& out) const override { op_.say_totals(out); }

 private:
  class Replica;

  struct DeferredWatermark {
    std::size_t events_before;
    EventTime time;
  };

  const Operator& op_;
  ProcessingTime now_{};
  ThreadPool* threads_ = nullptr;
  std::vector<std::unique_ptr<Replica>> replicas_;
  std::vector<Event> events_;
  std::vector<DeferredWatermark> watermarks_;
};

}  // namespace ep
