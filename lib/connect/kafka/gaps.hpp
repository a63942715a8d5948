// What to do when a topic no longer has what a cursor points at: retention has removed it, or the topic was
// deleted and made again. A new topic is told by its id, and also by its contents, which works with brokers
// that have no ids and catches a log that an unclean leader election has cut short.
#pragma once

#include <map>
#include <string>

#include "connect/kafka/partition_reader.hpp"
#include "connect/kafka/plan.hpp"
#include "connect/source/feed.hpp"

namespace ep::kafka {

using TopicIds = std::map<std::string, std::string>;

// It lacks the topics whose id the brokers do not tell in time. Those before Kafka 2.8 have none.
TopicIds ask_for_ids(Client& client, const Offsets& partitions);

// Both report what is gone to the listener, which throws unless the user accepts that. Then they move cursors
// to where reading can go on.

// `gap` is what the reader of one of the cursors has found, and `id` is that of its topic now. Returns
// whether the cursor went back to a new beginning.
bool skip_gap(Client& client, const Extent& extent, Position& position, Cursor& cursor, Gap gap,
              const std::string& id, source::FeedListener& listener);
// For every cursor, before reading.
void skip_gaps(Client& client, const Extent& extent, Position& position, source::FeedListener& listener);

}  // namespace ep::kafka
