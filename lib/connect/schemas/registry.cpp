#include "connect/schemas/registry.hpp"

#include <fmt/format.h>

#include <thread>

#include "connect/schemas/download.hpp"

namespace ep::schemas {
namespace {

constexpr std::chrono::seconds kUnknownFor{5};

// Only Confluent's plain ids depend on a context, and so on the topic.
std::string_view topic_for(SchemaId id, const Encoded& where) {
  return id.kind == SchemaId::Kind::kId ? where.topic : "";
}

}  // namespace

const Registry::Entry* Registry::find_known(SchemaId id, const Encoded& where) {
  key_.assign(1, static_cast<char>(id.kind)).append(id.bytes).append(topic_for(id, where));
  const auto found = entries_.find(key_);
  return found == entries_.end() ? nullptr : &found->second;
}

const Registry::Entry& Registry::find(SchemaId id, const Encoded& where) {
  if (const Entry* known = find_known(id, where)) return *known;
  if (const auto now = std::chrono::steady_clock::now(); now >= forget_unknown_at_) {
    unknown_.clear();
    forget_unknown_at_ = now + kUnknownFor;
  }
  if (!unknown_.contains(key_)) {
    if (std::optional<Entry> entry = fetch(id, where)) return entries_[key_] = std::move(*entry);
    unknown_.insert(key_);
  }
  throw RecordError{fmt::format("the schema registry has no schema {}", id.text())};
}

const Registry::Entry& Registry::await(SchemaId id, const Encoded& where) {
  using namespace std::chrono_literals;
  // Binary data can look like any number of ids, and must not cost a wait for each.
  constexpr std::size_t kMostAwaited = 8;
  if (const Entry* known = find_known(id, where)) return *known;
  if (awaited_.size() == kMostAwaited || awaited_.contains(key_)) return find(id, where);
  for (const std::chrono::milliseconds pause : {250ms, 500ms, 1000ms}) {
    if (std::optional<Entry> entry = fetch(id, where)) return entries_[key_] = std::move(*entry);
    std::this_thread::sleep_for(pause);
  }
  awaited_.insert(key_);
  return find(id, where);
}

std::optional<Registry::Entry> Registry::fetch(SchemaId id, const Encoded& where) {
  std::string subject{topic_for(id, where)};
  if (!subject.empty()) subject += where.part == Part::kKey ? "-key" : "-value";
  try {
    const std::optional<Download> found = download(server_, id, subject);
    if (!found) return std::nullopt;
    Entry entry{found->type};
    if (entry.type == "AVRO") {
      std::vector<std::string> references;
      references.reserve(found->references.size());
      for (const SchemaText& reference : found->references) references.push_back(reference.text);
      entry.avro.emplace(found->text, references);
    } else if (entry.type == "PROTOBUF") {
      entry.protobuf = compile_protobuf_(found->text, found->references);
    }
    return entry;
  } catch (const avro::SchemaError& error) {
    throw UnusableSchema{server_.complaint(fmt::format("schema {} is invalid: {}", id.text(), error.what()))};
  }
}

}  // namespace ep::schemas
