#include "host/recovery/directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <thread>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::recovery {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffix = ".checkpoint";

io::File open_folder(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) throw_system_failure("cannot open the checkpoint directory " + printable(path));
  return {descriptor, path};
}

void create_folder(const std::string& path) {
  std::error_code error;
  if (fs::create_directories(path, error)) open_folder(path + "/..").sync();
  if (error) {
    throw Failure{
        fmt::format("cannot create the checkpoint directory {}: {}", printable(path), error.message())};
  }
}

std::vector<std::string> names_in(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry{path, error}; !error && entry != fs::directory_iterator{};
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory) {
    throw Failure{
        fmt::format("cannot read the checkpoint directory {}: {}", printable(path), error.message())};
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace

Directory::Directory(std::string path) : path_(std::move(path)) { create_folder(path_); }

Lock Directory::lock_all() const {
  Lock lock = open_folder(path_);
  if (flock(lock.descriptor(), LOCK_EX) != 0) throw_system_failure("cannot lock " + printable(path_));
  return lock;
}

std::optional<Lock> Directory::lock(const std::string& member, std::chrono::milliseconds patience) const {
  constexpr std::chrono::milliseconds kPause{10};
  create_folder(folder(member));
  Lock lock = open_folder(folder(member));
  for (std::chrono::milliseconds waited{}; flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0;
       waited += kPause) {
    if (errno != EWOULDBLOCK) throw_system_failure("cannot lock " + printable(lock.name()));
    if (waited >= patience) return std::nullopt;
    std::this_thread::sleep_for(kPause);
  }
  return lock;
}

std::vector<std::string> Directory::members() const {
  std::vector<std::string> names = names_in(path_);
  std::erase_if(names,
                [&](const std::string& name) { return !name.starts_with("ep-") || ids(name).empty(); });
  return names;
}

std::vector<std::string> Directory::sinks() const {
  std::vector<std::string> names = members();
  std::erase_if(names, [](const std::string& name) { return !name.starts_with("ep-sink-"); });
  return names;
}

std::vector<std::uint64_t> Directory::ids(const std::string& member) const {
  std::vector<std::uint64_t> found;
  for (const std::string_view name : names_in(folder(member))) {
    if (!name.ends_with(kSuffix)) continue;
    const std::optional<std::int64_t> id = parse_integer(name.substr(0, name.size() - kSuffix.size()));
    if (id && *id >= 0) found.push_back(static_cast<std::uint64_t>(*id));
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::string Directory::file(const std::string& member, std::uint64_t id) const {
  return fmt::format("{}/{}{}", folder(member), id, kSuffix);
}

Checkpoint Directory::read(const std::string& member, std::uint64_t id) const {
  const std::string name = file(member, id);
  Checkpoint checkpoint = decode(io::read_file(name), name);
  if (checkpoint.id != id) {
    throw Failure{
        fmt::format("the checkpoint {} is damaged: it holds number {}", printable(name), checkpoint.id)};
  }
  return checkpoint;
}

std::optional<Checkpoint> Directory::read_newest(const std::string& member) const {
  for (std::vector<std::uint64_t> saved = ids(member); !saved.empty(); saved = ids(member)) {
    try {
      return read(member, saved.back());
    } catch (const Failure&) {
      // A running sink may have pruned it since we looked.
      if (access(file(member, saved.back()).c_str(), F_OK) == 0) throw;
    }
  }
  return std::nullopt;
}

void Directory::write(const std::string& member, const Checkpoint& checkpoint) const {
  const std::string draft = folder(member) + "/draft";
  try {
    io::File out = io::File::open_output(draft);
    out.truncate(0);
    out.write(encode(checkpoint));
    out.sync();
    out.close();
    if (rename(draft.c_str(), file(member, checkpoint.id).c_str()) != 0) {
      throw_system_failure("cannot rename " + printable(draft));
    }
    open_folder(folder(member)).sync();
  } catch (const Failure& failure) {
    unlink(draft.c_str());
    throw Failure{fmt::format("checkpoint {} is not saved, and the earlier ones stand: {}", checkpoint.id,
                              failure.what())};
  }
}

void Directory::remove(const std::string& member, std::uint64_t id) const {
  const std::string name = file(member, id);
  if (unlink(name.c_str()) != 0 && errno != ENOENT) throw_system_failure("cannot remove " + printable(name));
}

void Directory::remove_after(const std::string& member, std::uint64_t id) const {
  const std::vector<std::uint64_t> saved = ids(member);
  if (saved.empty() || saved.back() <= id) return;
  // Newest first, so that a crash in between leaves no gap.
  for (auto other = saved.rbegin(); other != saved.rend() && *other > id; ++other) remove(member, *other);
  open_folder(folder(member)).sync();
}

std::uint64_t Directory::newest_complete() const {
  std::optional<std::uint64_t> complete;
  for (const std::string& sink : sinks()) {
    const std::vector<std::uint64_t> saved = ids(sink);
    const std::uint64_t newest = saved.empty() ? 0 : saved.back();
    complete = std::min(complete.value_or(newest), newest);
  }
  return complete.value_or(0);
}

void Directory::prune() const {
  const std::uint64_t complete = newest_complete();
  for (const std::string& member : members()) {
    const std::vector<std::uint64_t> saved = ids(member);
    for (std::size_t i = 0; i + 1 < saved.size() && saved[i + 1] <= complete; ++i) remove(member, saved[i]);
  }
}

}  // namespace ep::recovery
