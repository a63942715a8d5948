// How events look in a file.
#pragma once

#include <functional>
#include <string_view>

#include "core/base/state.hpp"
#include "core/state/change_log.hpp"

namespace ep::sink {

class Layout {
 public:
  struct Output {
    Buffer& buffer;
    std::function<void()> drain;  // Makes room in the buffer during a long release().
  };

  virtual ~Layout() = default;

  // Comes first. Gives it a place for what it holds back beyond memory.
  virtual void use_log(ChangeLog& /*log*/) {}
  // Throwing RecordError rejects the event; the output must then be as it was.
  virtual void append(const Output& out, std::string_view object) = 0;
  // Appends whatever it holds back. Called at the end, and when it has been kept waiting for long enough.
  virtual void release(const Output& out) = 0;

  virtual void save(StateWriter& out) = 0;
  virtual void restore(StateReader& in) = 0;
};

}  // namespace ep::sink
