// --mode: what a tool that waits for watermarks makes of an `idle` record.
#pragma once

namespace ep::operators {

enum class IdleMode {
  kRealTime,   // Its time serves as a watermark of its input.
  kEventTime,  // It is ignored.
};

}  // namespace ep::operators
