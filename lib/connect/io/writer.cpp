#include "connect/io/writer.hpp"

namespace ep::io {

void Writer::flush() {
  // Cleared first, so that a block that failed halfway is not written twice.
  const std::string_view block = buffer_.view();
  buffer_.clear();
  const bool is_busy_pipe = file_.is_pipe() && block.size() >= kBlockSize;
  file_.write(is_busy_pipe ? loan_.lend(file_.descriptor(), block) : block);
}

}  // namespace ep::io
