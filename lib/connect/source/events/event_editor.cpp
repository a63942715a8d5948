#include "connect/source/events/event_editor.hpp"

#include <algorithm>

#include "sql/compiler/path_parser.hpp"

namespace ep::source {

EventEditor::EventEditor(const EventOptions& options, std::span<const json::Path> added, const Warn& warn)
    : warn_(warn) {
  json::Edits edits;
  for (const CastOption& option : options.casts) {
    Cast& cast = casts_.emplace_back(option, options);
    edits.convert.push_back(
        {edited_path("--cast", option.path), [this, &cast](Buffer& out, std::string_view raw) {
           if (wants_more_dates_) {
             if (cast.learn_date_order(raw, input_)) wants_more_dates_ = true;
             return out.append(raw);
           }
           const bool had_failed = cast.failures() > 0;
           cast.apply(out, raw, input_);
           if (!had_failed && cast.failures() > 0) warn_(cast.failure_report());
         }});
  }
  for (const std::string& path : options.keep) edits.keep.push_back(edited_path("--keep", path));
  for (const std::string& path : options.drop) edits.drop.push_back(edited_path("--drop", path));
  if (!edits.keep.empty()) edits.keep.insert(edits.keep.end(), added.begin(), added.end());
  if (edits.empty()) return;
  editor_.emplace(edits);
  absent_.emplace(edited_);
}

json::Path EventEditor::edited_path(std::string_view label, std::string_view text) {
  json::Path path = sql::parse_path(label, text);
  std::vector<std::string> names;
  for (const json::Step& step : path) {
    if (step.kind != json::Step::Kind::kMember) break;
    names.push_back(step.name);
  }
  edited_.add(names);
  return path;
}

std::string_view EventEditor::edit(std::string_view object, std::string_view input) {
  // This costs a scan only until every edited property has been seen.
  if (absent_) {
    edited_.scan(object, edited_fields_);
    absent_->observe(edited_fields_);
    if (!absent_->has_warnings()) absent_.reset();
  }
  input_ = input;
  wants_more_dates_.reset();
  return editor_->apply(object);
}

bool EventEditor::learn_date_order(std::string_view object, std::string_view input) {
  if (casts_.empty()) return false;
  input_ = input;
  wants_more_dates_ = false;
  editor_->apply(object);
  return *wants_more_dates_;
}

bool EventEditor::depends_on_order() const { return std::ranges::any_of(casts_, &Cast::depends_on_order); }

std::uint64_t EventEditor::failed_casts() const {
  std::uint64_t count = 0;
  for (const Cast& cast : casts_) count += cast.failures();
  return count;
}

void EventEditor::report(Stats& stats) const {
  if (!casts_.empty()) stats.add("failed_casts", failed_casts());
}

void EventEditor::report_totals() {
  if (absent_) {
    for (const std::string& warning : absent_->take_warnings()) warn_(warning);
  }
  for (const Cast& cast : casts_) {
    if (cast.failures() > 1) warn_(cast.failure_report());
  }
}

void EventEditor::save(StateWriter& out) const {
  for (const Cast& cast : casts_) cast.save(out);
}

void EventEditor::restore(StateReader& in) {
  for (Cast& cast : casts_) cast.restore(in);
}

}  // namespace ep::source
