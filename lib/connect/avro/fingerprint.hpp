// The fingerprint by which single-object encoding names a schema: CRC-64-AVRO of its Parsing Canonical Form.
#pragma once

#include <cstdint>

#include "connect/avro/schema.hpp"

namespace ep::avro {

std::uint64_t fingerprint(const Schema& schema);

}  // namespace ep::avro
