#include "connect/compression/archive.hpp"

#include <archive.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

namespace ep::compression {
namespace {

using Handle = std::unique_ptr<archive, int (*)(archive*)>;

struct Method {
  std::string_view name;
  int (*enable)(archive*);
};

constexpr std::array kMethods{
    Method{"zstd", archive_read_support_filter_zstd},
    Method{"xz", archive_read_support_filter_xz},
    Method{"bzip2", archive_read_support_filter_bzip2},
    Method{"lz4", archive_read_support_filter_lz4},
};

Handle new_handle() {
  Handle handle{archive_read_new(), archive_read_free};
  if (!handle) throw std::bad_alloc{};
  return handle;
}

Handle handle_for(std::string_view name) {
  Handle handle = new_handle();
  for (const Method& method : kMethods) {
    if (method.name == name) method.enable(handle.get());
  }
  archive_read_support_format_raw(handle.get());
  archive_read_support_format_empty(handle.get());
  return handle;
}

// The last filter only passes the bytes on.
bool is_decompressing(archive* handle) { return archive_filter_count(handle) > 1; }

}  // namespace

std::string_view identify(std::string_view head) {
  head = head.substr(0, kSignatureSize);
  if (head.empty()) return {};
  for (const Method& method : kMethods) {
    const Handle handle = handle_for(method.name);
    // Plain bytes always open. A filter that recognises them may fail, since it is given so few.
    if (archive_read_open_memory(handle.get(), head.data(), head.size()) != ARCHIVE_OK ||
        is_decompressing(handle.get())) {
      return method.name;
    }
  }
  return {};
}

bool holds_files(std::string_view head) {
  const Handle handle = new_handle();
  archive_read_support_format_tar(handle.get());
  archive_read_support_format_zip_streamable(handle.get());
  archive_entry* entry = nullptr;
  return archive_read_open_memory(handle.get(), head.data(), head.size()) == ARCHIVE_OK &&
         archive_read_next_header(handle.get(), &entry) != ARCHIVE_EOF;
}

Decompressor::Decompressor(std::string_view method, Supplier supplier)
    : archive_(handle_for(method)), supplier_(std::move(supplier)) {}

void Decompressor::open() {
  const auto supply = [](archive* /*handle*/, void* context, const void** data) {
    auto& self = *static_cast<Decompressor*>(context);
    const std::string_view bytes = self.supplier_();
    *data = bytes.data();
    self.supplied_ += std::ssize(bytes);
    return la_ssize_t{std::ssize(bytes)};
  };
  check(archive_read_open(archive_.get(), this, nullptr, supply, nullptr));
  if (!is_decompressing(archive_.get())) throw DamagedData{"its header is wrong"};
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(archive_.get(), &entry);
  check(status);
  is_empty_ = status == ARCHIVE_EOF;
}

std::string_view Decompressor::next() {
  if (!std::exchange(is_open_, true)) open();
  const void* data = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  if (!is_empty_) check(archive_read_data_block(archive_.get(), &data, &size, &offset));
  // libarchive stops without a word at a member whose header is damaged.
  if (size == 0 && (archive_filter_bytes(archive_.get(), -1) < supplied_ || !supplier_().empty())) {
    throw DamagedData{"something else follows it"};
  }
  return {static_cast<const char*>(data), size};
}

void Decompressor::check(int status) const {
  if (status == ARCHIVE_OK || status == ARCHIVE_EOF) return;
  const char* cause = archive_error_string(archive_.get());
  throw DamagedData{cause != nullptr ? cause : "it ends early"};
}

}  // namespace ep::compression
