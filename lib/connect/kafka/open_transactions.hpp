// A finite read must not have an event without the others of its time, which an open transaction can hide,
// and so can an end at some offset.
#pragma once

#include <optional>

#include "connect/kafka/position.hpp"
#include "connect/kafka/topic.hpp"
#include "connect/source/time_scanner.hpp"

namespace ep::kafka {

// Waits until `committed` can read up to `written`, where the partitions end for a client that sees open
// transactions. Returns how far it can. It gives up after a few seconds, unless it `waits_for_all`.
Offsets await_transactions(Client& committed, const Offsets& written, bool waits_for_all, const Warn& warn);

// Tells `listener` the oldest time among the wanted messages that lie past the ends of `position` and before
// `written`, if there are any.
void report_hidden(Config config, const Position& position, const Offsets& written,
                   source::TimeScanner& times, source::FeedListener& listener);

// The same for the first messages that follow an end which the user has given as an offset.
void report_left_out(const Config& config, const Position& position, Offsets latest,
                     source::TimeScanner& times, source::FeedListener& listener);
// The same for the first messages that are stamped past a time in --to, whose events may be older.
void report_too_new(const Config& config, Client& client, const Position& position, Offsets latest,
                    source::TimeScanner& times, source::FeedListener& listener);

}  // namespace ep::kafka
