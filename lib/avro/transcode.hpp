// Avro's binary encoding, turned straight into JSON text. Unions are unwrapped, decimals are exact numbers,
// dates and times are ISO strings, and bytes are base64.
#pragma once

#include <string_view>

#include "avro/limits.hpp"
#include "avro/schema.hpp"
#include "base/buffer.hpp"

namespace ep::avro {

// Reads one value from the front of `bytes`, steps over it, and appends it to `out` as valid JSON on one
// line. Throws RecordError, with part of the value left in `out`.
void transcode(const Schema& schema, std::string_view& bytes, Buffer& out, const Limits& limits);

}  // namespace ep::avro
