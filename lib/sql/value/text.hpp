// Values as text.
#pragma once

#include <string>

#include "core/base/buffer.hpp"
#include "sql/calendar/zone.hpp"
#include "sql/value/value.hpp"

namespace ep {

// What CAST(value AS STRING) gives: 1.25E-4, TRUE, 2024-02-20 19:11:41.000, [1, NULL].
void append_sql_text(Buffer& out, Value value, calendar::Zone zone, Arena& arena);

// Java's Double.toString, or Float.toString, for a DOUBLE or a FLOAT: 19.99, 1.0E7.
void append_java_number(Buffer& out, Value number);

// ISO 8601, for a date, a time, a timestamp or an interval. A zero fraction is left out.
void append_iso_text(Buffer& out, Value temporal);

// A string as it is, and anything else as JSON without quotes around it: for names, keys and headers.
void append_plain_text(Buffer& out, Value value, Arena& arena);

// For a message: JSON, cut short and safe on a terminal.
std::string show(Value value);

}  // namespace ep
