// The layouts that ep-sink offers.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "run/file_target.hpp"

namespace ep::formats {

enum class OutputFormat { kJsonLines, kCsv, kTable };

// Null for JSON Lines. `columns` is the text of --columns. Throws UsageError or Failure.
std::unique_ptr<run::Layout> make_layout(OutputFormat format, const std::optional<std::string>& columns,
                                         const run::FileTarget::Options& file);

}  // namespace ep::formats
