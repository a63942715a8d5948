// An expression, and on the lines after it the events to evaluate it on.
#include "sql/compiler/expression.hpp"

#include <cstdint>
#include <cstdlib>

#include "core/base/error.hpp"
#include "core/json/validate.hpp"
#include "fuzz/input.hpp"
#include "sql/compiler/path_parser.hpp"
#include "sql/functions/library.hpp"
#include "sql/value/json.hpp"
#include "sql/value/key.hpp"
#include "sql/value/nesting.hpp"

namespace {

// Whatever the result, it is valid JSON, and a stored copy of it is the same value.
void check_result(const ep::sql::Expression& expression, const ep::Event& event) {
  const ep::Value value = expression.evaluate_verbatim(event);
  const std::string json = ep::to_json(value);
  if (ep::json::validate(json, 2 * ep::kMaxValueNesting)) std::abort();
  const ep::StoredValue stored{value};
  if (ep::to_json(stored.view(expression.arena())) != json) std::abort();
  ep::Buffer key;
  ep::append_key(key, value, expression.arena());
}

void evaluate_on_lines(std::string_view text, std::string_view lines) {
  ep::json::Projection projection;
  const ep::sql::Compiler compiler{ep::functions::standard_language(), projection};
  const ep::sql::Expression expression = compiler.expression("expression", text);
  ep::json::Fields fields;
  while (!lines.empty()) {
    const std::string_view object = ep::fuzz::take_line(lines);
    try {
      if (!projection.validate_and_scan(object, fields)) {
        check_result(expression, {.object = object, .fields = &fields});
      }
    } catch (const ep::RecordError&) {  // ignored: the event is rejected
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = ep::fuzz::as_text(data, size);
  const std::string_view text = input.substr(0, input.find('\n'));
  try {
    evaluate_on_lines(text, text.size() == size ? "{}" : input.substr(text.size() + 1));
    ep::sql::parse_path("path", text);
  } catch (const ep::UsageError&) {  // ignored: the text is refused
  }
  return 0;
}
