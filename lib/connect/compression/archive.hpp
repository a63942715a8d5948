// zstd, xz, bzip2 and lz4, through libarchive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string_view>

struct archive;

namespace ep::compression {

// The number of bytes that identify() needs.
inline constexpr std::size_t kSignatureSize = 16;

// Returns "zstd", "xz", "bzip2" or "lz4" if the data that starts with `head` is compressed so, else nothing.
std::string_view identify(std::string_view head);

// Whether `head` is the start of a tar or zip archive.
bool holds_files(std::string_view head);

class DamagedData : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Decompressor {
 public:
  // Returns the next compressed bytes, which stay valid until the next call, or none at the end. Must not
  // throw.
  using Supplier = std::function<std::string_view()>;

  // `method` is a result of identify().
  Decompressor(std::string_view method, Supplier supplier);
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  // Returns the next plain bytes, which die at the next call, or none at the end. Throws DamagedData.
  std::string_view next();

 private:
  void open();
  void check(int status) const;

  std::unique_ptr<archive, int (*)(archive*)> archive_;
  Supplier supplier_;
  std::int64_t supplied_ = 0;
  bool is_open_ = false;
  bool is_empty_ = false;
};

}  // namespace ep::compression
