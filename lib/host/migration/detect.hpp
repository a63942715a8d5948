// The migration of ep-detect.
#pragma once

#include <string>
#include <vector>

#include "host/migration/migration.hpp"

namespace ep::migration {

// What format 1 left to be known from the command line.
struct DetectCommand {
  Duration within{};
  std::vector<std::string> term_types;  // The type of each term of the pattern.
  // Returns the bytes of a key that was saved as JSON, and saves how it is spelled.
  std::function<std::string(std::string_view json, StateWriter& spelling)> encode_key;
};

Migration detect(const DetectCommand& command);

}  // namespace ep::migration
