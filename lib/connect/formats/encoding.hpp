// Text that was saved as UTF-16 or UTF-32, as PowerShell and Notepad do.
#pragma once

#include <memory>
#include <string_view>

#include "connect/formats/byte_source.hpp"

namespace ep::formats {

// "UTF-16LE" or the like if the first four bytes of an input say so, else empty.
std::string_view wide_encoding_of(std::string_view head);

// From a result of wide_encoding_of() to UTF-8.
std::unique_ptr<Decoder> make_transcoder(std::string_view encoding);

}  // namespace ep::formats
