#include "core/stream/event.hpp"

namespace ep {

void StoredEvent::assign(const Event& event) {
  time_ = event.time;
  text_.clear();
  text_.reserve(event.stream.size() + event.envelope.size() + event.object.size());
  text_.append(event.stream).append(event.envelope).append(event.object);
  stream_size_ = static_cast<std::uint32_t>(event.stream.size());
  envelope_size_ = static_cast<std::uint32_t>(event.envelope.size());
  input_ = event.input;
  line_ = event.line;
}

Event StoredEvent::view() const {
  const std::string_view text = text_;
  return {.object = text.substr(stream_size_ + envelope_size_),
          .time = time_,
          .stream = text.substr(0, stream_size_),
          .envelope = text.substr(stream_size_, envelope_size_),
          .input = input_,
          .line = line_};
}

}  // namespace ep
