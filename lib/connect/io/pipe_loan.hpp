// Writes to a pipe by lending it our own pages. For write() the kernel allocates, charges and fills a page
// for every 4 KiB, and the reader frees it, which is a quarter of the work of a busy pipeline.
//
// A page may be used again only if its reader took a copy, and one that calls splice() does not. So pages are
// lent only to a reader that has promised to copy, as every tool of ours does. The promise is an advisory
// lock on the pipe, which ends with the process that made it. It takes the pipe to have one reader at a time.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string_view>

namespace ep::io {

// For the reading end of a pipe.
void promise_to_copy(int pipe);

class PipeLoan {
 public:
  // Waits for room in the pipe. Returns the rest of `bytes`, which is for write(): that also reports errors.
  std::string_view lend(int pipe, std::string_view bytes);

 private:
  struct Unmap {
    void operator()(char* ring) const;
  };

  bool may_overwrite(int pipe, std::size_t size);

  std::unique_ptr<char, Unmap> ring_;
  std::size_t next_ = 0;
  std::optional<pid_t> borrower_;
  bool is_refused_ = false;  // As some sandboxes do.
};

}  // namespace ep::io
