// The start and the end of a window as JSON. Results come window by window, so it remembers the last.
#pragma once

#include "core/time/rfc3339.hpp"
#include "operators/window/grid.hpp"

namespace ep::window {

class BoundsText {
 public:
  // Each result dies at the next call of the same function.
  std::string_view start(const Window& window) { return start_.text_of(window.start); }
  std::string_view end(const Window& window) { return end_.text_of(window.end); }

 private:
  class Bound {
   public:
    std::string_view text_of(EventTime time) {
      if (time == time_) return text_.view();
      time_ = time;
      text_.clear();
      text_.push_back('"');
      writer_.append(text_, time);
      text_.push_back('"');
      return text_.view();
    }

   private:
    EventTime time_ = kEndOfTime;
    Buffer text_;
    calendar::Rfc3339Writer writer_;
  };

  Bound start_;
  Bound end_;
};

}  // namespace ep::window
