// Strings from events whose order as text is not the one that anybody means, and that cannot be read without
// a guess. Ordering one is an error, since "$950" would otherwise be above "$1,234".
#pragma once

#include "sql/calendar/zone.hpp"
#include "sql/value/value.hpp"

namespace ep {

// Whether this is a loose string that is a date such as "3/9/2026" or "Sep 9, 2026", a time of day such as
// "9:59", or a quantity such as "1,234", "$5", "12%" or "950ms".
bool is_unordered_text(Value value);
// Throws RecordError for such a value, and says how to read it.
void refuse_unordered_text(Value value);

// Whether it is what people write in a column where a value is missing, such as "n/a".
bool stands_for_nothing(Value value);
// For two strings. Throws RecordError if the second is a time, and the first is such a mark in an event, or a
// literal time that does not sort as text.
void refuse_beside_time(Value text, Value time, calendar::Zone zone);

}  // namespace ep
