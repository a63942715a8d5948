// --max-record and --max-depth. They also bound the JSON that Avro becomes: a few bytes can claim billions of
// nulls.
#pragma once

#include <cstddef>

#include "core/base/size.hpp"
#include "core/json/validate.hpp"

namespace ep::json {

struct Limits {
  std::size_t max_record = 64 * kMiB;  // The bytes of one record's JSON.
  std::size_t max_depth = kDefaultMaxDepth;
};

}  // namespace ep::json
