#include "host/source/intake.hpp"

namespace ep::source {

// A control record of a saved stream.
void Intake::take_control(SplitId split, const Control& control) {
  out_.pass_on_fields_of(control);
  time_.on_control(split, control);
  if (control.kind == Control::Kind::kEnd) {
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
