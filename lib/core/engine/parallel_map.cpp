#include "core/engine/parallel_map.hpp"

#include <span>

#include "core/base/size.hpp"

namespace ep {

// An operator, and what it has answered to a run of events.
class ParallelMap::Replica final : private Output {
 public:
  Replica(std::unique_ptr<Operator> op, const StreamInfo& info) : op_(std::move(op)) {
    op_->on_start(info, *this);
  }

  // Stops early if the answers grow large, to bound their memory.
  void answer(std::span<const Event> events, ProcessingTime now) {
    now_ = now;
    answers_.clear();
    text_.clear();
    delivered_ = 0;
    for (answered_ = 0; answered_ < events.size() && text_.size() < kMiB; ++answered_) {
      in_hand_ = &events[answered_];
      run(*in_hand_, *this);
    }
  }

  // Call for each of those events in turn.
  void deliver(std::size_t index, const Event& event, Output& out) {
    if (index >= answered_) return run(event, out);
    for (; delivered_ < answers_.size() && answers_[delivered_].index == index; ++delivered_) {
      const Answer& answer = answers_[delivered_];
      const std::string_view text = text_.view().substr(answer.begin, answer.size);
      try {
        switch (answer.kind) {
          case Kind::kSameEvent: out.event(event, answer.port); break;
          case Kind::kNewObject: out.event(event.with_object(text), answer.port); break;
          case Kind::kRejection: out.reject(event, text); break;
          case Kind::kWarning: out.warn(text); break;
        }
      } catch (const RecordError& error) {
        out.reject(event, error.what());
      }
    }
  }

 private:
  enum class Kind { kSameEvent, kNewObject, kRejection, kWarning };

  struct Answer {
    std::size_t index;
    Kind kind;
    Port port;
    std::size_t begin;
    std::size_t size;
  };

  void run(const Event& event, Output& out) {
    try {
      op_->on_event(event, now_, out);
    } catch (const RecordError& error) {
      out.reject(event, error.what());
    }
  }

  void add(Kind kind, std::string_view text, Port port = Port::kMain) {
    answers_.push_back({answered_, kind, port, text_.size(), text.size()});
    text_.append(text);
  }

  void event(const Event& event, Port port) override {
    const bool is_same = &event == in_hand_;
    add(is_same ? Kind::kSameEvent : Kind::kNewObject, is_same ? "" : event.object, port);
  }
  void reject(const Event& /*event*/, std::string_view cause) override { add(Kind::kRejection, cause); }
  void warn(std::string_view message) override { add(Kind::kWarning, message); }
  // An operator that can be replicated has nothing to say about time.
  void watermark(EventTime /*time*/) override {}
  void idle(EventTime /*time*/) override {}
  void late(const Event& /*event*/, Duration /*behind*/) override {}

  std::unique_ptr<Operator> op_;
  ProcessingTime now_{};
  const Event* in_hand_ = nullptr;
  std::vector<Answer> answers_;
  Buffer text_;
  std::size_t answered_ = 0;
  std::size_t delivered_ = 0;
};

ParallelMap::ParallelMap(const Operator& op) : op_(op) {}
ParallelMap::~ParallelMap() = default;

void ParallelMap::on_start(const StreamInfo& info, Output& /*out*/) {
  threads_ = info.threads;
  while (replicas_.size() < threads_->size())
    replicas_.push_back(std::make_unique<Replica>(op_.replicate(), info));
}

void ParallelMap::on_event(const Event& event, ProcessingTime now, Output& /*out*/) {
  now_ = now;
  events_.push_back(event);
}

void ParallelMap::on_watermark(Mark mark, ProcessingTime /*now*/, Output& /*out*/) {
  watermarks_.push_back({events_.size(), mark.time});
}

void ParallelMap::on_idle(Mark mark, ProcessingTime /*now*/, Output& out) {
  flush(out);
  out.idle(mark.time);
}

void ParallelMap::flush(Output& out) {
  const Runs runs{events_.size(), replicas_.size()};
  threads_->for_each(runs.count(),
                     [&](std::size_t run) { replicas_[run]->answer(runs.of(events_, run), now_); });
  auto watermark = watermarks_.begin();
  for (std::size_t i = 0; i <= events_.size(); ++i) {
    for (; watermark != watermarks_.end() && watermark->events_before == i; ++watermark)
      out.watermark(watermark->time);
    if (i < events_.size()) replicas_[i / runs.length()]->deliver(i % runs.length(), events_[i], out);
  }
  events_.clear();
  watermarks_.clear();
}

}  // namespace ep
