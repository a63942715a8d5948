#include "host/recovery/automatic.hpp"

#include "core/base/error.hpp"
#include "host/recovery/directory.hpp"
#include "host/recovery/names.hpp"

namespace ep::recovery {

bool can_take_part(const CheckpointOrigin& origin) {
  for (const std::string& name : origin.participants) {
    if (!is_participant_name(name)) throw Failure{"the stream's start names no tool: " + excerpt(name)};
  }
  if (!origin.is_automatic) return true;
  if (origin.participants.empty()) return false;
  const Folder source = Directory::automatic().folder(origin.participants.front());
  // A resumed stream lacks what came before it, so it must not pass for a whole one if its source has died.
  return origin.resumed_from > 0 ? source.exists() : source.is_locked();
}

void decline(const CheckpointOrigin& origin) {
  for (const std::string& name : origin.participants) {
    const Folder folder = Directory::automatic().folder(name);
    if (name.starts_with("ep-source-") && folder.exists())
      io::File::open_private((folder.path() + '/').append(kDeclinedFile));
  }
}

}  // namespace ep::recovery
