// --max-record and --max-depth. They also bound what Avro becomes: a few bytes can claim billions of nulls.
#pragma once

#include <cstddef>

#include "base/size.hpp"
#include "json/validate.hpp"

namespace ep::avro {

struct Limits {
  std::size_t max_record = 64 * kMiB;  // Of one record's JSON.
  std::size_t max_depth = json::kDefaultMaxDepth;
};

}  // namespace ep::avro
