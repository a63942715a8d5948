// Translates the settings of Kafka's Java client into those of librdkafka.
#pragma once

#include <string_view>

#include "connect/kafka/config.hpp"
#include "connect/kafka/properties_file.hpp"

namespace ep::kafka {

bool is_java_only(std::string_view name);

// Returns no property for a setting that means nothing to us, and librdkafka's own settings as they are.
// Throws UsageError, with the setting's place, for one that cannot work.
Properties translate(const Setting& setting);

}  // namespace ep::kafka
