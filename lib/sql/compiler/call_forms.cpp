// Calls whose arguments hold keywords, lowered to plain ones as registry.hpp lists.
#include <algorithm>
#include <array>
#include <initializer_list>

#include "core/base/text.hpp"
#include "sql/compiler/grammar.hpp"
#include "sql/compiler/time_units.hpp"
#include "sql/compiler/type_names.hpp"

namespace ep::sql {
namespace {

using Phrases = std::initializer_list<std::string_view>;

// Each form starts after the opening parenthesis, and ends after the closing one.
class CallParser {
 public:
  CallParser(Parser& parser, Node& call) : parser_(parser), tokens_(parser.tokens()), call_(call) {}

  void plain() {
    if (call_.is_call("COUNT") && tokens_.accept("* )")) return;
    if (tokens_.at("* )"))
      throw Diagnostic{call_.function_span, "only COUNT takes *", "did you mean COUNT(*)?"};
    if (!tokens_.at("DISTINCT") || !(precedes_operand(tokens_) || tokens_.next().is("-"))) {
      return parser_.list(call_, ")");
    }
    Node distinct = parser_.begin_call(kDistinctCall);
    const std::size_t begin = tokens_.take().span.begin;
    distinct.arguments.push_back(parser_.expression());
    call_.arguments.push_back(parser_.finish(std::move(distinct), begin));
    rest();
  }

  void cast() {
    argument();
    tokens_.expect("AS");
    call_.target = std::make_shared<DeclaredType>(expect_type(tokens_));
    close();
  }

  void extract() {
    keyword(expect_unit(tokens_).name);
    separator("FROM");
    argument();
    close();
  }

  void unit_first() {
    keyword(expect_unit(tokens_).name);
    rest();
  }

  void round_to_unit() {
    argument();
    if (!tokens_.accept("TO")) return rest();
    call_.function = call_.is_call("FLOOR") ? "FLOOR TO" : "CEIL TO";
    keyword(expect_unit(tokens_).name);
    close();
  }

  void position() {
    argument(Level::kSum);
    separator("IN");
    argument();
    if (tokens_.accept("FROM")) argument();
    rest();
  }

  void substring() {
    argument();
    if (tokens_.accept("FROM")) argument();
    if (call_.arguments.size() == 2 && tokens_.accept("FOR")) argument();
    rest();
  }

  void overlay() {
    argument();
    separator("PLACING");
    argument();
    separator("FROM");
    argument();
    if (tokens_.accept("FOR")) argument();
    rest();
  }

  void trim() {
    keyword(precedes_operand(tokens_) ? choose({"BOTH", "LEADING", "TRAILING"}).value_or("BOTH") : "BOTH");
    const bool has_characters = !(tokens_.at("FROM") && precedes_operand(tokens_));
    if (has_characters) argument();
    if (tokens_.accept("FROM")) argument();
    if (call_.arguments.size() == 2) {
      call_.arguments.insert(call_.arguments.begin() + 1, parser_.implied(Value::string(" ")));
    }
    if (tokens_.at(",")) tokens_.fail("')'", "write TRIM(characters FROM text), or BTRIM(text, characters)");
    close();
  }

  void json_exists() {
    text_and_path();
    const std::optional<std::string_view> on_error = choose({"TRUE", "FALSE", "UNKNOWN", "ERROR"});
    if (on_error) tokens_.expect("ON ERROR");
    keyword(on_error.value_or("FALSE"));
    close();
  }

  void json_value() {
    text_and_path();
    auto target = std::make_shared<DeclaredType>(returning());
    target->is_returned = true;
    keyword(name_of(target->type.id));
    const std::size_t on_empty = call_.arguments.size();
    for (int i = 0; i < 2; ++i) {
      keyword("NULL");
      call_.arguments.push_back(parser_.implied({}));
    }
    while (const std::optional<std::string_view> behaviour = choose({"NULL", "ERROR", "DEFAULT"})) {
      Node fallback = behaviour == "DEFAULT" ? parser_.expression() : parser_.implied({});
      const std::size_t index = on_empty + (is_on_error() ? 2 : 0);
      call_.arguments[index] = parser_.implied(Value::string(*behaviour));
      call_.arguments[index + 1] = std::move(fallback);
    }
    close();
    const std::size_t begin = call_.function_span.begin;
    call_ = parser_.wrap("CAST", parser_.finish(std::move(call_), begin));
    call_.target = std::move(target);
  }

  void json_query() {
    text_and_path();
    const Span clause = tokens_.current().span;
    const Type type = returning().type.id;
    if (type != Type::kString && type != Type::kArray) {
      throw Diagnostic{tokens_.since(clause.begin), "JSON_QUERY returns STRING or ARRAY<STRING>"};
    }
    keyword(name_of(type));
    keyword(wrapper());
    std::array<std::string_view, 2> behaviours{"NULL", "NULL"};
    while (const std::optional<std::string_view> behaviour =
               choose({"NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"})) {
      behaviours[is_on_error() ? 1 : 0] = *behaviour;
    }
    for (const std::string_view behaviour : behaviours) keyword(behaviour);
    close();
  }

  void json_object() {
    json_constructor("NULL", [&] {
      if (tokens_.at("KEY") && !tokens_.at("KEY VALUE") && precedes_operand(tokens_)) tokens_.take();
      argument();
      if (!tokens_.accept(":")) separator("VALUE");
    });
  }

  void json_array() {
    json_constructor("ABSENT", [] {});
  }

 private:
  void argument(Level level = Level::kOr) { call_.arguments.push_back(parser_.expression(level)); }
  void keyword(std::string_view word) { call_.arguments.push_back(parser_.implied(Value::string(word))); }
  void close() { tokens_.expect(")"); }

  // A comma may stand in place of the keyword.
  void separator(std::string_view word) {
    if (!tokens_.accept(",")) tokens_.expect(word);
  }

  void rest() {
    while (tokens_.accept(",")) argument();
    close();
  }

  std::optional<std::string_view> choose(Phrases phrases) {
    for (const std::string_view phrase : phrases) {
      if (tokens_.accept(phrase)) return phrase;
    }
    return std::nullopt;
  }

  void text_and_path() {
    argument();
    tokens_.expect(",");
    argument();
  }

  DeclaredType returning() {
    return tokens_.accept("RETURNING") ? expect_type(tokens_) : DeclaredType{Type::kString};
  }

  bool is_on_error() {
    const std::optional<std::string_view> occasion = choose({"ON EMPTY", "ON ERROR"});
    if (!occasion) tokens_.fail("ON EMPTY or ON ERROR");
    return occasion == "ON ERROR";
  }

  std::string_view wrapper() {
    const std::optional<std::string_view> with = choose({"WITH", "WITHOUT"});
    if (!with) return "WITHOUT";
    const std::string_view kind =
        with == "WITH" ? choose({"CONDITIONAL", "UNCONDITIONAL"}).value_or("UNCONDITIONAL") : *with;
    tokens_.accept("ARRAY");
    tokens_.expect("WRAPPER");
    return kind;
  }

  template <typename BeforeValue>
  void json_constructor(std::string_view on_null, BeforeValue before_value) {
    if (!tokens_.at(")") && !tokens_.at("NULL ON") && !tokens_.at("ABSENT ON")) {
      do {
        before_value();
        Node value = parser_.expression();
        const bool nests = value.is_call("JSON_OBJECT") || value.is_call("JSON_ARRAY");
        call_.arguments.push_back(nests ? parser_.wrap("JSON", std::move(value)) : std::move(value));
      } while (tokens_.accept(","));
    }
    const std::optional<std::string_view> chosen = choose({"NULL", "ABSENT"});
    if (chosen) tokens_.expect("ON NULL");
    call_.arguments.insert(call_.arguments.begin(), parser_.implied(Value::string(chosen.value_or(on_null))));
    close();
  }

  Parser& parser_;
  Tokens& tokens_;
  Node& call_;
};

struct Form {
  std::string_view function;
  void (CallParser::*parse)();
};

constexpr std::array<Form, 18> kForms{{
    {"CAST", &CallParser::cast},
    {"TRY_CAST", &CallParser::cast},
    {"EXTRACT", &CallParser::extract},
    {"TIMESTAMPADD", &CallParser::unit_first},
    {"TIMESTAMPDIFF", &CallParser::unit_first},
    {"FLOOR", &CallParser::round_to_unit},
    {"CEIL", &CallParser::round_to_unit},
    {"CEILING", &CallParser::round_to_unit},
    {"POSITION", &CallParser::position},
    {"SUBSTRING", &CallParser::substring},
    {"SUBSTR", &CallParser::substring},
    {"OVERLAY", &CallParser::overlay},
    {"TRIM", &CallParser::trim},
    {"JSON_EXISTS", &CallParser::json_exists},
    {"JSON_VALUE", &CallParser::json_value},
    {"JSON_QUERY", &CallParser::json_query},
    {"JSON_OBJECT", &CallParser::json_object},
    {"JSON_ARRAY", &CallParser::json_array},
}};

Node with_filter(Parser& parser, Node call) {
  Tokens& tokens = parser.tokens();
  if (tokens.at("OVER (")) {
    tokens.fail(
        "an operator",
        "ep-aggregate takes the window from --rolling or --rolling-rows, and the partition from --key");
  }
  if (!tokens.at("FILTER (")) return call;
  const std::size_t begin = call.span.begin;
  Node filtered = parser.begin_call(kFilterCall);
  tokens.expect("FILTER (");
  tokens.expect("WHERE");
  filtered.arguments.push_back(std::move(call));
  filtered.arguments.push_back(parser.expression());
  tokens.expect(")");
  return parser.finish(std::move(filtered), begin);
}

}  // namespace

Node parse_call(Parser& parser) {
  Tokens& tokens = parser.tokens();
  Node call = parser.begin_call(tokens.current().text);
  // Backticks may stand around a name, but must not reach the functions that stand for operators.
  if (call.function.empty() || !std::all_of(call.function.begin(), call.function.end(), is_name_part) ||
      call.is_call("CASE")) {
    tokens.fail("the name of a function");
  }
  const std::size_t begin = tokens.take().span.begin;
  tokens.expect("(");
  const auto* form =
      std::find_if(kForms.begin(), kForms.end(), [&](const Form& f) { return call.is_call(f.function); });
  CallParser arguments{parser, call};
  (arguments.*(form == kForms.end() ? &CallParser::plain : form->parse))();
  return with_filter(parser, parser.finish(std::move(call), begin));
}

}  // namespace ep::sql
