// A change log for a run without checkpoints: a temporary file, which is created only if it is needed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connect/io/file.hpp"
#include "core/state/change_log.hpp"

namespace ep::sink {

class TemporaryLog final : public ChangeLog {
 public:
  explicit TemporaryLog(std::string folder) : folder_(std::move(folder)) {}

  void append(std::string_view chunk) override;
  void start_segment() override { segments_.emplace_back(); }
  void drop_earlier_segments() override;
  void replay(const std::function<void(std::string_view)>& visit) override;

 private:
  struct Segment {
    std::optional<io::File> file;
    std::vector<std::size_t> chunk_sizes;
  };

  std::string folder_;
  std::vector<Segment> segments_{1};
};

}  // namespace ep::sink
