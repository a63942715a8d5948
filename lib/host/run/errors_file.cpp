#include "host/run/errors_file.hpp"

#include <fmt/format.h>

#include <thread>

#include "connect/io/clock.hpp"
#include "host/run/stream_destination.hpp"

namespace ep::run {

ErrorsFile::ErrorsFile(const std::string& path)
    : writer_(io::File::prepare_output(path)),
      opened_at_(io::now()),
      version_at_start_(version()),
      was_in_use_(writer_.file().is_locked_elsewhere()) {}

std::string ErrorsFile::version() const {
  const std::optional<struct stat> status = io::status_of(writer_.file().name(), -1);
  return status ? fmt::format("{} {} {}", status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec)
                : "";
}

void ErrorsFile::activate(const std::optional<Control>& start, bool is_shared) {
  io::File& file = writer_.file();
  if (!file.is_regular() || file.is_standard()) return;
  file.create(0600);
  lock_ = io::File::open_private(file.name());
  if (!is_shared && !was_in_use_ && lock_->try_lock(io::File::Lock::kExclusive) &&
      version() == version_at_start_) {
    empty_or_continue(file, start);
  }
  lock_->lock(io::File::Lock::kShared);
  fchmod(file.descriptor(), 0600);
  file.append_only();
}

void ErrorsFile::wait_for_others() const {
  constexpr std::chrono::milliseconds kTimeToStart{250};
  if (lock_) std::this_thread::sleep_for(std::chrono::nanoseconds{opened_at_ + kTimeToStart - io::now()});
}

}  // namespace ep::run
