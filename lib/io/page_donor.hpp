// Writes to a pipe by handing it pages of our own. write() makes the kernel allocate, charge and fill a page
// for every 4 KiB, and the reader free it, which is a quarter of the work of a busy pipeline.
//
// A reader may splice the pages onward and keep them for any time, so none is ever written to twice. Fresh
// memory is cheap only as huge pages, and without those this class declines.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "io/file.hpp"

namespace ep::io {

class PageDonor {
 public:
  // Waits for room in the pipe. Returns the rest of `bytes`, which is for write(): that also reports errors.
  std::string_view give(const File& pipe, std::string_view bytes);

 private:
  struct Unmap {
    void operator()(char* mapping) const;
  };

  bool take_fresh_page();

  std::unique_ptr<char, Unmap> mapping_;
  std::span<char> unused_;
  bool declines_ = false;
};

}  // namespace ep::io
