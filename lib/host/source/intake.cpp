#include "host/source/intake.hpp"

namespace ep::source {

Feed::Result Intake::take_from(Feed& feed, formats::Message& message, std::size_t most) {
  lines_.resize(most);
  for (std::size_t left = most; left > 0;) {
    SplitId split = 0;
    if (const Feed::Result result = feed.next(message, split); result != Feed::Result::kMessage)
      return result;
    take(split, message);
    const std::size_t count = feed.following_lines({lines_.data(), --left});
    for (const std::string_view line : std::span{lines_.data(), count}) {
      message.move_to_next_line(line);
      take(split, message);
    }
    left -= count;
  }
  return Feed::Result::kMessage;
}

// Among sorted events a tombstone would overtake those of its key, and so bring back what was deleted.
void Intake::forward_if_tombstone(const formats::Message& message) {
  if (time_.sorts()) return;
  const std::optional<Control> record = maker_.forward_tombstone(message);
  if (!record) return;
  time_.on_tombstone(*record);
  out_.control(*record);
}

// A control record of a saved stream.
void Intake::take_control(SplitId split, const Control& control) {
  out_.pass_on_fields_of(control);
  time_.on_control(split, control);
  if (control.kind == Control::Kind::kEnd) {
    if (control.is_provisional) out_.note_provisional();
    out_.add_lost(control.lost);
    out_.explain_lost(control.lost, "before the stream was saved");
  } else if (control.kind == Control::Kind::kUnknown) {
    out_.control(control);
  }
}

void Intake::reject(const formats::Message& message, std::string_view cause) {
  run::Rejection rejection{.cause = cause,
                           .input = message.input,
                           .line = message.line,
                           .record = maker_.rejected_text(message),
                           .count = message.records};
  if (message.line == 0) {
    rejection.offset = message.offset ? static_cast<std::uint64_t>(*message.offset) : message.byte_offset;
  }
  out_.count_input(message.records - 1);  // The message was counted as one.
  progress_.clear();
  out_.reject(rejection);
}

}  // namespace ep::source
