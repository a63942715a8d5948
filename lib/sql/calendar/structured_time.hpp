// Times that a serialiser writes as a JSON object or array.
#pragma once

#include <string_view>
#include <variant>

#include "sql/calendar/spellings.hpp"

namespace ep::calendar {

// Knows {"seconds":S,"nanos":N} of Protobuf and the like of Log4j 2, Jackson, Firestore and Rust; MongoDB's
// {"$date":...} and {"$timestamp":...}; and Jackson's [2026,3,2,10,0,7,123000000], which names no zone.
// `json` may be any text.
std::variant<Timestamp, Unreadable> read_structured_time(std::string_view json);

}  // namespace ep::calendar
