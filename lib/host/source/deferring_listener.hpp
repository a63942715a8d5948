// Stands between a feed and its listener. While the feed is read ahead into a block, its calls go into that
// block, so that each still takes effect after the messages that came before it.
#pragma once

#include <string>

#include "host/source/message_block.hpp"

namespace ep::source {

class DeferringListener final : public FeedListener {
 public:
  explicit DeferringListener(FeedListener& listener) : listener_(listener) {}

  // From now on calls go into `block`.
  void defer_to(MessageBlock& block) { block_ = &block; }
  // Calls go straight to the listener again.
  void stop_deferring() { block_ = nullptr; }
  // Call when no call is pending, with the number of splits that the listener has.
  void set_split_count(std::size_t splits) { next_split_ = splits; }

  SplitId add_split() override {
    if (block_ == nullptr) return listener_.add_split();
    pass(&FeedListener::add_split);
    return next_split_++;
  }
  void set_caught_up(SplitId split, bool caught_up) override {
    pass(&FeedListener::set_caught_up, split, caught_up);
  }
  void finish_split(SplitId split) override { pass(&FeedListener::finish_split, split); }
  void interrupt_split(SplitId split) override { pass(&FeedListener::interrupt_split, split); }
  void stop_time_at(EventTime time) override { pass(&FeedListener::stop_time_at, time); }
  void limit_time(EventTime time) override { pass(&FeedListener::limit_time, time); }
  void hide_from(EventTime time) override { pass(&FeedListener::hide_from, time); }
  void promise(SplitId split, EventTime time) override { pass(&FeedListener::promise, split, time); }
  void begin_backlog(SplitId split) override { pass(&FeedListener::begin_backlog, split); }
  void limit_backlog(SplitId split, EventTime time) override {
    pass(&FeedListener::limit_backlog, split, time);
  }
  void end_backlog(SplitId split) override { pass(&FeedListener::end_backlog, split); }
  void hold_time_until(ProcessingTime until) override { pass(&FeedListener::hold_time_until, until); }
  void report_missing(std::string_view what) override {
    pass(&FeedListener::report_missing, std::string{what});
  }
  void still_opening() override { pass(&FeedListener::still_opening); }
  void warn(std::string_view message) override { pass(&FeedListener::warn, std::string{message}); }

 private:
  template <typename Method, typename... Arguments>
  void pass(Method method, const Arguments&... arguments) {
    auto call = [&listener = listener_, method, arguments...] { (listener.*method)(arguments...); };
    block_ == nullptr ? call() : block_->add_call(std::move(call));
  }

  FeedListener& listener_;
  MessageBlock* block_ = nullptr;
  SplitId next_split_ = 0;
};

}  // namespace ep::source
