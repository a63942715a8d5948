// ep-transform: computes, chooses and renames properties.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/engine/operator.hpp"
#include "core/json/edit.hpp"
#include "core/json/member_picker.hpp"
#include "operators/common/members.hpp"
#include "operators/common/nesting.hpp"
#include "operators/transform/assignments.hpp"

namespace ep::operators {

class Transform final : public Operator {
 public:
  // As the user typed them. They take effect in this order.
  struct Options {
    std::vector<std::pair<std::string, std::string>> assignments;  // A path and an expression.
    std::optional<std::string> root;
    bool only = false;
    std::vector<std::string> keep;
    std::vector<std::string> drop;
    std::vector<std::pair<std::string, std::string>> rename;  // A path and a name.
  };

  // Throws UsageError.
  Transform(const Options& options, const sql::Language& language);

  const json::Projection& projection() const override { return projection_; }
  json::Usage carries(const json::Usage& of_results) const override;
  void on_start(const StreamInfo& info, Output& /*out*/) override { nesting_ = Nesting{info.framed}; }
  void on_event(const Event& event, ProcessingTime now, Output& out) override;
  std::unique_ptr<Operator> replicate() const override;

 private:
  json::Edits compile_selection(const Options& options);
  json::Path compile_selected_path(std::string_view label, std::string_view text);
  void prepare_appending();
  void prepare_picking(const std::vector<json::Path>& paths);

  bool can_append(const Event& event) const;
  std::string_view append(const Event& event);
  std::string_view edit(const Event& event);
  std::string_view new_root(const Event& event);

  Options options_;
  sql::Language language_;
  json::Projection projection_;
  Assignments assignments_;
  std::optional<sql::Expression> root_;
  bool starts_empty_;
  std::optional<json::Editor> editor_;
  std::optional<json::MemberPicker> picker_;  // If all there is to do is to keep top-level names.

  // If all there is to do is to assign different top-level names: those, and where the event may have them.
  std::vector<MemberName> keys_;
  std::vector<json::Slot> slots_;

  Nesting nesting_;
  Buffer object_;
};

}  // namespace ep::operators
