// How the bytes of an input are to be read as records.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connect/formats/message.hpp"
#include "core/json/limits.hpp"

namespace ep::formats {

// What stands between the whole part of a number and its fraction.
enum class DecimalMark {
  kPoint,
  kComma,            // A point can then only separate thousands.
  kEither,           // Nothing in the table tells.
  kPointWithCommas,  // Commas separate thousands.
};

struct TableLayout;

struct ReadOptions {
  std::string format;  // One of format_names(), or empty to have it detected.
  json::Limits limits;
  std::string encoding;  // Empty for UTF-8.
  // Takes the likeliest format for text that cannot be told for certain. This is for --describe.
  bool may_guess = false;

  // The names that lead to the first array in the path of --each.
  std::vector<std::string> wrapper_path;

  // For dumps: binary payloads have a schema registry's prefix.
  bool is_framed = false;

  // For tables.
  std::optional<char> delimiter;
  std::optional<DecimalMark> decimal_mark;
  std::vector<std::string> columns;
  // Of the file that this one has followed in a log rotation, after which few programs repeat their header.
  std::shared_ptr<const TableLayout> earlier_table;
  // These cells, groups and values stay strings, whatever they look like.
  std::vector<std::string> text_columns;

  // For logs.
  std::string regex;
  bool multiline = false;
  // With `multiline`, a line starts a record only if it passes this test. Each reader makes its own.
  using TimeTest = std::function<bool(const Message& line)>;
  std::function<TimeTest()> make_time_test;
};

}  // namespace ep::formats
