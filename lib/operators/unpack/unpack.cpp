#include "operators/unpack/unpack.hpp"

#include <fmt/format.h>

#include "core/base/list.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "sql/compiler/path_parser.hpp"
#include "sql/value/json.hpp"

namespace ep::operators {

Unpack::Unpack(const Options& options, const sql::Language& language)
    : options_(options), language_(language) {
  if (options.as.has_value() == options.into.has_value()) {
    throw UsageError{"give either --as NAME, for an event per element, or --into NAMES, for properties"};
  }
  if (options_.into && (options.index || options.keep_empty)) {
    throw UsageError{"--index and --keep-empty go with --as, not with --into"};
  }
  if (options.as) add_key("--as", *options.as);
  if (options.index) add_key("--index", *options.index);
  if (options.into) {
    for (const std::string_view name : split_list(*options.into)) add_key("--into", name);
  }

  json::Path path = sql::parse_path("path", options.path);
  if (path.back().kind == json::Step::Kind::kEveryElement) path.pop_back();
  array_ = sql::Compiler{language, projection_}.expression("path", expression_for(path));
  path_ = json::to_string(path);
  json::Edits edits{.drop = {path}};
  for (const MemberName& key : keys_) edits.drop.push_back({{.name = key.name()}});
  remove_.emplace(edits);
}

void Unpack::add_key(std::string_view label, std::string_view text) {
  std::string name = parse_name(label, text);
  for (const MemberName& key : keys_) {
    if (key.name() == name) {
      throw UsageError{fmt::format("{}: the name {} is given twice", label, excerpt(name))};
    }
  }
  keys_.emplace_back(label, std::move(name));
}

void Unpack::on_event(const Event& event, ProcessingTime /*now*/, Output& out) {
  const std::string_view array = find_array(event);
  reopen(object_, remove_->apply(event.object));
  if (options_.into) {
    write_properties(event, array, out);
  } else {
    write_events(event, array, out);
  }
}

std::string_view Unpack::find_array(const Event& event) {
  const Value value = array_->evaluate_verbatim(event);
  if (value.is_null()) return "[]";
  array_text_.clear();
  append_json(array_text_, value);
  const std::string_view raw = array_text_.view();
  if (json::kind_of(raw) != json::Kind::kArray) {
    throw RecordError{fmt::format("{} is not an array: {}", excerpt(path_), excerpt(raw))};
  }
  return raw;
}

void Unpack::write_events(const Event& event, std::string_view array, Output& out) {
  const std::size_t shared = object_.size();
  const auto write = [&](std::string_view element, Value index) {
    object_.truncate(shared);
    keys_.front().append_to(object_);
    object_.append(element);
    if (keys_.size() > 1) {
      keys_.back().append_to(object_);
      append_json(object_, index);
    }
    object_.push_back('}');
    out.event(event.with_object(object_.view()));
  };
  std::int64_t count = 0;
  for (const std::string_view element : json::Elements{array}) write(element, Value::bigint(++count));
  if (count == 0 && options_.keep_empty) write("null", Value{});
}

void Unpack::write_properties(const Event& event, std::string_view array, Output& out) {
  json::Walk elements{array};
  for (const MemberName& key : keys_) {
    key.append_to(object_);
    std::string_view element;
    object_.append(elements.next(element) ? element : "null");
  }
  object_.push_back('}');
  out.event(event.with_object(object_.view()));
}

}  // namespace ep::operators
