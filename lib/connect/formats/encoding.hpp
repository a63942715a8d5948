// Converts text to UTF-8, through ICU.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connect/formats/byte_source.hpp"

namespace ep::formats {

// The encoding that a byte order mark in the first four bytes names, such as "UTF-16LE", or nothing.
std::string_view marked_encoding(std::string_view head);

// Throws UsageError if ICU does not know the encoding.
std::unique_ptr<Decoder> make_transcoder(const std::string& encoding);

}  // namespace ep::formats
