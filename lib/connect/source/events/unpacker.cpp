#include "connect/source/events/unpacker.hpp"

#include <fmt/format.h>

#include "connect/formats/json/non_finite.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "sql/compiler/path_parser.hpp"

namespace ep::source {
namespace {

bool is_object(std::string_view raw) { return raw.starts_with('{'); }
bool is_array(std::string_view raw) { return raw.starts_with('['); }

}  // namespace

Unpacker::Unpacker(const EventOptions& options) : max_depth_(options.limits.max_depth) {
  if (!options.each) return;
  each_ = sql::parse_path("--each", *options.each);
  if (each_.back().kind == json::Step::Kind::kEveryElement) each_.pop_back();
}

bool Unpacker::open(std::string_view text) {
  items_.clear();
  taken_ = 0;
  buffers_.clear();
  const std::string_view value = decoded(as_valid(text));
  if (is_object(value)) {
    add(value);
    return true;
  }
  if (!is_array(value)) return false;
  // A line such as [1,2] is one bad record, and not two.
  if (std::string_view first; json::Walk{value}.next(first) && !is_object(decoded(first))) return false;
  for (const std::string_view element : json::Elements{value}) add(decoded(element));
  return true;
}

std::optional<std::string_view> Unpacker::last_of_several() const {
  return items_.size() > 1 && taken_ > 0 ? std::optional{items_[taken_ - 1]} : std::nullopt;
}

// Returns nothing if quoting NaN and Infinity does not make it valid.
std::string_view Unpacker::as_valid(std::string_view text) {
  text = trim(text);
  if (!json::validate(text, max_depth_)) return text;
  Buffer& quoted = buffers_.emplace_back();
  const bool is_mended =
      formats::quote_non_finite_numbers(text, quoted) && !json::validate(quoted.view(), max_depth_);
  return is_mended ? quoted.view() : std::string_view{};
}

// The object or array that a string holds. Any other value is returned as it is.
std::string_view Unpacker::decoded(std::string_view raw) {
  if (!raw.starts_with('"')) return raw;
  const std::string_view inner = as_valid(json::unquote(raw, buffers_.emplace_back()));
  return is_object(inner) || is_array(inner) ? inner : raw;
}

void Unpacker::add(std::string_view raw) {
  if (opens_all() && is_object(raw)) return add_each(raw, each_);
  items_.push_back(raw);
}

void Unpacker::add_each(std::string_view raw, std::span<const json::Step> path) {
  raw = decoded(raw);
  if (raw == "null") return;
  if (path.empty() && is_object(raw)) return items_.push_back(raw);
  if (!path.empty() && path.front().kind == json::Step::Kind::kMember) {
    return add_each(json::find_member(raw, path.front().name), path.subspan(1));
  }
  if (!is_array(raw)) {
    items_.clear();
    throw RecordError{fmt::format("--each wants an array, but {} is {}", excerpt(json::to_string(each_)),
                                  json::describe(json::kind_of(raw)))};
  }
  std::size_t index = 0;
  for (const std::string_view element : json::Elements{raw}) {
    if (path.empty()) {
      items_.push_back(decoded(element));
    } else if (path.front().kind == json::Step::Kind::kEveryElement || ++index == path.front().index) {
      add_each(element, path.subspan(1));
    }
  }
}

}  // namespace ep::source
