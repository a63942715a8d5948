// Takes a source's messages in order: makes their events and hands them to the timekeeper, or rejects them.
#pragma once

#include "connect/source/events/event_maker.hpp"
#include "core/base/error.hpp"
#include "host/source/timekeeper.hpp"

namespace ep::source {

class Intake {
 public:
  // The arguments outlive it.
  Intake(EventMaker& maker, Timekeeper& time, run::Runtime& out, ProgressLine& progress)
      : maker_(maker), time_(time), out_(out), progress_(progress) {}

  [[gnu::always_inline]] void take(SplitId split, const formats::Message& message) {
    time_.on_message(split);
    if (message.control != nullptr) return take_control(split, *message.control);
    make<&EventMaker::make>(split, message);
    while (maker_.has_more()) make<&EventMaker::make_next>(split, message);
  }

  // Takes up to `most` messages from `feed`, and returns its last answer.
  Feed::Result take_from(Feed& feed, formats::Message& message, std::size_t most);

  // For a message that a replica of the maker has made into just this event.
  void take_made(SplitId split, const formats::Message& message, const Event& event) {
    time_.on_message(split);
    out_.count_input();
    time_.on_event(split, event, message);
  }

 private:
  template <const Event* (EventMaker::*Method)(const formats::Message&)>
  [[gnu::always_inline]] void make(SplitId split, const formats::Message& message) {
    out_.count_input();
    const Event* event = nullptr;
    try {
      event = (maker_.*Method)(message);
    } catch (const RecordError& error) {
      time_.on_rejected(split, message, error);
      reject(message, error.what());
    }
    if (event != nullptr) return time_.on_event(split, *event, message);
    forward_if_tombstone(message);
  }
  void forward_if_tombstone(const formats::Message& message);
  void take_control(SplitId split, const Control& control);
  void reject(const formats::Message& message, std::string_view cause);

  EventMaker& maker_;
  Timekeeper& time_;
  run::Runtime& out_;
  ProgressLine& progress_;
  std::vector<std::string_view> lines_;
};

}  // namespace ep::source
