// Gives the names and calls of one assignment their meaning, outside its aggregates.
#pragma once

#include "operators/aggregate/formulas.hpp"

namespace ep::aggregate {

class Formulas::Binder final : public sql::Bindings {
 public:
  // `per_event` compiles what is evaluated for each event.
  Binder(Formulas& formulas, const sql::Language& language, const sql::Compiler& per_event,
         std::string_view label, std::string_view text)
      : formulas_(formulas), language_(language), per_event_(per_event), label_(label), text_(text) {}

  std::optional<sql::Binding> bind_property(const sql::Node& property) override;
  std::optional<sql::Binding> bind_call(const sql::Node& call) override;

 private:
  sql::Binding bind_aggregate(const sql::Node& call);
  sql::Binding bind_lag(const sql::Node& call);
  std::optional<sql::Binding> bind_key_name(const sql::Node& property) const;
  sql::Binding bind_key(std::size_t index, std::size_t names_used) const;
  sql::Binding bind_own_property(const sql::Node& property);
  void refuse_nesting(const sql::Node& call) const;
  [[noreturn]] void refuse_property(const sql::Node& property) const;

  Formulas& formulas_;
  const sql::Language& language_;
  const sql::Compiler& per_event_;
  std::string_view label_;
  std::string_view text_;
};

}  // namespace ep::aggregate
