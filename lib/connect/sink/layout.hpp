// How events look in a file.
#pragma once

#include <string_view>

#include "core/base/buffer.hpp"
#include "core/base/state.hpp"

namespace ep::run {

class Layout {
 public:
  virtual ~Layout() = default;

  // Throwing RecordError rejects the event; `out` must then be as it was.
  virtual void append(Buffer& out, std::string_view object) = 0;
  // Appends whatever it holds back. Called at the end, and when it has been kept waiting for long enough.
  virtual void release(Buffer& /*out*/) {}

  virtual void save(StateWriter& /*out*/) const {}
  virtual void restore(StateReader& /*in*/) {}
};

}  // namespace ep::run
