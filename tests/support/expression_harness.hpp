// Compiles an expression and evaluates it on one event.
#pragma once

#include <string>
#include <string_view>

#include "core/base/error.hpp"
#include "sql/compiler/expression.hpp"
#include "sql/functions/library.hpp"

namespace ep::test {

// The result as JSON, or "mistake: " or "error: " and the message.
inline std::string evaluate(std::string_view text, std::string_view object = "{}",
                            std::string_view zone = "UTC") {
  try {
    json::Projection projection;
    const sql::Expression expression =
        sql::Compiler{functions::standard_language(zone), projection}.expression("e", text);
    json::Fields fields;
    projection.scan(object, fields);
    Buffer out;
    expression.append_json(out, {.object = object, .fields = &fields});
    return out.str();
  } catch (const UsageError& error) {
    return std::string{"mistake: "} + error.what();
  } catch (const RecordError& error) {
    return std::string{"error: "} + error.what();
  }
}

}  // namespace ep::test
