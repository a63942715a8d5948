// A sink's librdkafka settings, as Flink's Java producer wants them.
#pragma once

#include "connect/kafka/config.hpp"
#include "host/flink/plan.hpp"

namespace ep::flink {

kafka::Config config_of(const BuiltTool& sink);

// Reads the environment and the files of this machine. Throws UsageError for a setting that has no
// counterpart.
kafka::Properties producer_settings(const BuiltTool& sink);

bool is_secret_setting(std::string_view name);

}  // namespace ep::flink
