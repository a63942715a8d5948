// Turns the bytes of a message into JSON text, as --format, --schema and --registry say.
#pragma once

#include <string_view>

#include "base/buffer.hpp"
#include "formats/message.hpp"

namespace ep::source {

class PayloadDecoder {
 public:
  virtual ~PayloadDecoder() = default;

  // For a message that has a payload. Returns a view into that, or into `scratch`, which it may overwrite.
  // The caller validates the result. Throws RecordError for a bad message, and Failure if a registry is down.
  virtual std::string_view decode(const formats::Message& message, Buffer& scratch) = 0;
};

}  // namespace ep::source
