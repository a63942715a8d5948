// Translates the settings of Kafka's Java client into those of librdkafka.
#pragma once

#include <string_view>

#include "connect/kafka/config.hpp"
#include "connect/kafka/properties_file.hpp"

namespace ep::kafka {

// Stands for a setting that only a producer must refuse. Its value is the name of that.
inline constexpr std::string_view kJavaPartitioner = "partitioner.class";

bool is_java_only(std::string_view name);

// Returns no property for a setting that means nothing to us, and librdkafka's own settings as they are.
// Throws UsageError, with the setting's place, for one that cannot work.
Properties translate(Setting setting);

// Only a whole value is expanded, so a password that holds a dollar sign needs no escape. Throws UsageError.
std::string expand(std::string_view value, std::string_view place);

}  // namespace ep::kafka
