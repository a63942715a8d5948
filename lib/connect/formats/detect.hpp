// Tells the format of an input from its first bytes, where it cannot be mistaken.
#pragma once

#include <string_view>

#include "connect/formats/head.hpp"
#include "connect/formats/registry.hpp"

namespace ep::formats {

// Returns null if the head does not tell. Unless it is complete, a longer one may.
const Format* detect_format(const Head& head, const ReadOptions& options);

// As detect_format(), but only for JSON, topic dumps and Avro, which any amount of other text may precede.
const Format* detect_records(const Head& head, bool is_start);

// What the lines that open JSON mean for a head that starts as `log` does.
enum class JsonInLog {
  kNone,
  kStray,      // The log goes on after them.
  kTakesOver,  // The lines before them were a program's start-up messages.
};
JsonInLog find_json_in_log(const Head& head, const Format& log);

// The likeliest format of a head that did not tell, or null if it is not text that we can read.
const Format* guess_format(const Head& head, const ReadOptions& options);

// Ends the sentence "FILE seems to be ...", for a head that did not tell.
std::string_view advice_for(const Head& head);

// Whether it has control characters that no text has.
bool is_binary(std::string_view text);

}  // namespace ep::formats
