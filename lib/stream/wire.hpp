// Records as lines of JSON.
#pragma once

#include <span>
#include <string_view>

#include "base/buffer.hpp"
#include "calendar/rfc3339.hpp"
#include "json/projection.hpp"
#include "stream/control.hpp"
#include "stream/event.hpp"

namespace ep {

class RecordWriter {
 public:
  // Each appends one line, with its newline.
  void append(Buffer& out, const Event& event);
  void append(Buffer& out, const Control& control);

 private:
  calendar::Rfc3339Writer times_;
};

class RecordParser {
 public:
  enum class Result { kEvent, kControl, kBlank };

  RecordParser(const json::Projection& projection, std::size_t max_depth)
      : projection_(projection), max_depth_(max_depth) {}

  // Reads a line, given without its newline, which it may overwrite. Throws RecordError with the line intact,
  // or Failure for a stream of a newer version. Validates in full until it has seen a `start`.
  Result parse(std::span<char> line);

  // The record just parsed. It dies with the line, and at the next parse().
  Event& event() { return event_; }
  const Control& control() const { return control_; }

 private:
  const json::Projection& projection_;
  std::size_t max_depth_;
  Event event_;
  Control control_;
};

}  // namespace ep
