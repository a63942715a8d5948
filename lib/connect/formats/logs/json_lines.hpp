// Several programs often write to one log, as in a container, and some of them write JSON.
#pragma once

#include <memory>

#include "connect/formats/converter.hpp"

namespace ep::formats {

// Converts as `log` does, except that a line which is a JSON object is the event as it stands.
std::shared_ptr<const Converter> with_json_lines(std::shared_ptr<const Converter> log);

}  // namespace ep::formats
