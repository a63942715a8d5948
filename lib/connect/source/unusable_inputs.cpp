#include "connect/source/unusable_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ep::source {

void UnusableInputs::on_event(SplitId split, const formats::Message& message) {
  const std::string_view input = input_of(message);
  std::erase_if(suspects_, [&](const Suspect& one) { return one.split == split || one.input == input; });
  if (message.partition && !usable_.contains(input)) usable_.emplace(input);
}

void UnusableInputs::on_rejected(SplitId split, const formats::Message& message, const RecordError& error) {
  const bool lacks_time = dynamic_cast<const UnusableTime*>(&error) != nullptr;
  // A directory may well have a file that holds no records at all, such as a process id.
  if (!lacks_time && !message.partition) return;
  const std::string_view input = input_of(message);
  if (usable_.contains(input) || std::ranges::count(suspects_, split, &Suspect::split) > 0) return;
  if (dynamic_cast<const NeedsOption*>(&error) != nullptr)
    throw UsageError{fmt::format("{}: {}", message.input, error.what())};
  suspects_.push_back({split, std::string{input}, lacks_time});
}

std::string UnusableInputs::describe() const {
  const Suspect& first = suspects_.front();
  return fmt::format(
      "{}: all records read from it were rejected, so no absence is reported; leave it out{}", first.input,
      first.lacks_time ? ", or if its time has another name, give --time 'COALESCE(one, other)'" : "");
}

void UnusableInputs::forget(SplitId split) {
  std::erase_if(suspects_, [&](const Suspect& one) { return one.split == split; });
}

void UnusableInputs::save(StateWriter& out) const {
  out.number(suspects_.size());
  for (const Suspect& suspect : suspects_) {
    out.number(suspect.split);
    out.text(suspect.input);
    out.flag(suspect.lacks_time);
  }
  out.number(usable_.size());
  for (const std::string& input : usable_) out.text(input);
}

void UnusableInputs::restore(StateReader& in) {
  for (std::size_t left = in.count(); left > 0; --left)
    suspects_.push_back({in.number(), std::string{in.text()}, in.flag()});
  for (std::size_t left = in.count(); left > 0; --left) usable_.emplace(in.text());
}

}  // namespace ep::source
