// Reads a log in which each line is a record, or with --multiline starts or continues one.
#pragma once

#include <memory>

#include "connect/formats/converter.hpp"
#include "connect/formats/read_options.hpp"
#include "connect/formats/reader.hpp"

namespace ep::formats {

// The input and the options outlive the reader.
std::unique_ptr<Reader> make_log_reader(Input& input, const ReadOptions& options,
                                        std::shared_ptr<const Converter> converter);

}  // namespace ep::formats
