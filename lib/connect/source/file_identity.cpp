#include "connect/source/file_identity.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "connect/formats/input.hpp"
#include "connect/source/input_paths.hpp"
#include "core/base/error.hpp"
#include "core/base/hash.hpp"

namespace ep::source {
namespace {

FileStatus status_from(const struct stat& status) {
  return {.inode = status.st_ino,
          .size = static_cast<std::uint64_t>(status.st_size),
          .modified = std::chrono::seconds{status.st_mtim.tv_sec} + Duration{status.st_mtim.tv_nsec},
          .is_deleted = status.st_nlink == 0};
}

// Unlike ExtentBytes, it reads on after a stop is requested: a short head would make a known file look new.
class HeadBytes final : public formats::ByteSource {
 public:
  HeadBytes(const io::File& file, Extent extent) : file_(file), rest_(extent) {}

  std::optional<std::size_t> read(std::span<char> into) override {
    const std::uint64_t wanted = std::min({into.size(), rest_.size(), FileSample::kHeadSize});
    const std::size_t size = file_.read_at(rest_.begin, into.first(wanted));
    rest_.begin += size;
    return size;
  }

 private:
  const io::File& file_;
  Extent rest_;
};

}  // namespace

FileStatus FileStatus::of(const io::File& file) {
  struct stat status{};
  if (::fstat(file.descriptor(), &status) != 0) throw_system_failure("cannot examine " + file.name());
  return status_from(status);
}

std::optional<FileStatus> FileStatus::at(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status_from(status);
}

std::optional<FileSample> FileSample::at(const std::string& path) {
  try {
    if (!FileStatus::at(path)) return std::nullopt;
    FileSample sample{.file = io::File::open_input(path), .is_compressed = has_compressed_name(path)};
    sample.status = FileStatus::of(sample.file);
    sample.head = read_head(sample.file, {0, sample.status.size}).bytes;
    return sample;
  } catch (const Failure&) {
    if (FileStatus::at(path)) throw;
    return std::nullopt;
  }
}

Head read_head(const io::File& file, Extent extent) {
  formats::Input input{std::make_unique<HeadBytes>(file, extent), file.name()};
  while (input.bytes().size() < FileSample::kHeadSize && input.fill() == formats::Status::kReady) {
  }
  return {std::string{input.bytes().substr(0, FileSample::kHeadSize)}, input.wrapping()};
}

FileIdentity FileIdentity::of(std::uint64_t inode, std::string_view head) {
  return {inode, head.size(), hash_bytes(head)};
}

bool FileIdentity::is_start_of(const FileSample& sample) const {
  return sample.head.size() >= head_size &&
         hash_bytes(std::string_view{sample.head}.substr(0, head_size)) == head_hash;
}

bool FileIdentity::matches(const FileSample& sample) const {
  return (inode == sample.status.inode || sample.head.size() == head_size) && is_start_of(sample);
}

void FileIdentity::save(StateWriter& out) const {
  for (const std::uint64_t number : {inode, head_size, head_hash}) out.number(number);
}

void FileIdentity::restore(StateReader& in) {
  for (std::uint64_t* number : {&inode, &head_size, &head_hash}) *number = in.number();
}

}  // namespace ep::source
