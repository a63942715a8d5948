#include "host/source/message_block.hpp"

#include "connect/formats/converter.hpp"

namespace ep::source {
namespace {

bool is_same_view(std::string_view a, std::string_view b) {
  return a.data() == b.data() && a.size() == b.size();
}

bool is_plain_line(const formats::Message& message) {
  return message.payload && is_same_view(*message.payload, message.original) && message.problem.empty() &&
         message.event == nullptr && message.control == nullptr && !message.key && message.headers.empty() &&
         message.topic.empty() && message.stream.empty() && !message.partition && !message.offset &&
         !message.timestamp && !message.byte_offset;
}

}  // namespace

void MessageBlock::add(SplitId split, const formats::Message& message) {
  if (!is_plain_line(message)) {
    entries_.push_back({.message = &copy(message), .split = split, .is_shared = false});
  } else if (can_share_last(split, message)) {
    entries_.push_back({entries_.back().message, split, true, keep(message.original), message.line});
  } else {
    formats::Message& first = copy(message);
    entries_.push_back({&first, split, true, first.original, first.line});
  }
}

void MessageBlock::add_following(std::span<const std::string_view> lines) {
  if (lines.empty()) return;
  const char* const first = lines.front().data();
  const char* const kept = keep({first, lines.back().end()}).data();
  Entry entry = entries_.back();
  for (const std::string_view line : lines) {
    entry.text = {kept + (line.data() - first), line.size()};
    ++entry.line;
    entries_.push_back(entry);
  }
}

// Plain lines of one split are of one file.
bool MessageBlock::can_share_last(SplitId split, const formats::Message& message) const {
  if (entries_.empty() || !entries_.back().is_shared || entries_.back().split != split) return false;
  const formats::Message& last = *entries_.back().message;
  return last.converter == message.converter && last.decoded == message.decoded &&
         last.one_line == message.one_line && last.exact_bytes == message.exact_bytes;
}

formats::Message& MessageBlock::copy(const formats::Message& message) {
  formats::Message& kept = messages_.emplace_back(message);
  for (std::string_view* text :
       {&kept.topic, &kept.stream, &kept.problem, &kept.input, &kept.original, &kept.type_name}) {
    *text = keep(*text);
  }
  if (kept.payload)
    kept.payload = is_same_view(*kept.payload, message.original) ? kept.original : keep(*kept.payload);
  if (kept.key) kept.key = keep(*kept.key);
  if (!kept.headers.empty()) {
    std::vector<formats::Header>& headers = headers_.emplace_back();
    for (const auto& [name, value] : kept.headers) {
      headers.push_back({keep(name), value ? std::optional{keep(*value)} : std::nullopt});
    }
    kept.headers = headers;
  }
  if (const Event* event = kept.event) {
    kept.event = &events_.emplace_back(Event{.object = kept.payload.value_or(""),
                                             .time = event->time,
                                             .stream = keep(event->stream),
                                             .envelope = keep(event->envelope)});
  }
  if (kept.control != nullptr) kept.control = &controls_.emplace_back(*kept.control);
  if (kept.converter != nullptr) converters_.push_back(kept.converter->shared_from_this());
  return kept;
}

std::string_view MessageBlock::keep(std::string_view text) {
  bytes_ += text.size();
  return text_.keep(text);
}

void MessageBlock::clear() {
  entries_.clear();
  calls_.clear();
  bytes_ = 0;
  text_.clear();
  messages_.clear();
  headers_.clear();
  events_.clear();
  controls_.clear();
  converters_.clear();
}

}  // namespace ep::source
