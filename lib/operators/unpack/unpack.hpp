// ep-unpack: turns an array's elements into events, or into properties.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/engine/operator.hpp"
#include "core/json/edit.hpp"
#include "operators/common/members.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::operators {

class Unpack final : public Operator {
 public:
  // As the user typed them.
  struct Options {
    std::string path;
    std::optional<std::string> as;
    std::optional<std::string> index;
    bool keep_empty = false;
    std::optional<std::string> into;
  };

  // Throws UsageError.
  Unpack(const Options& options, const sql::Language& language);

  const json::Projection& projection() const override { return projection_; }
  void on_event(const Event& event, ProcessingTime now, Output& out) override;
  std::unique_ptr<Operator> replicate() const override {
    return std::make_unique<Unpack>(options_, language_);
  }

 private:
  void add_key(std::string_view label, std::string_view text);
  std::string_view find_array(const Event& event);
  void write_events(const Event& event, std::string_view array, Output& out);
  void write_properties(const Event& event, std::string_view array, Output& out);

  Options options_;
  sql::Language language_;
  json::Projection projection_;
  std::string path_;
  std::optional<sql::Expression> array_;
  std::vector<MemberName> keys_;        // Those of --into, or that of --as and perhaps that of --index.
  std::optional<json::Editor> remove_;  // The array, and what has the name of a key.
  Buffer array_text_;
  Buffer object_;
};

}  // namespace ep::operators
