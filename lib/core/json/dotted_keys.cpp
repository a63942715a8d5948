#include "core/json/dotted_keys.hpp"

#include <algorithm>

#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep::json {
namespace {

class SpellingSearch {
 public:
  explicit SpellingSearch(Spellings wanted) : wanted_(wanted) {}

  // Returns whether `raw` has a value at `rest`.
  bool search(std::string_view raw, std::span<const Step> rest) {
    if (raw.empty()) return false;
    if (!rest.empty()) {
      return rest.front().kind == Step::Kind::kMember ? search_members(raw, rest)
                                                      : search_elements(raw, rest);
    }
    if (std::ranges::find(found_, path_) == found_.end()) found_.push_back(path_);
    return true;
  }

  std::vector<Path> take() { return std::move(found_); }

 private:
  bool descend(const Step& step, std::string_view raw, std::span<const Step> rest) {
    path_.push_back(step);
    const bool found = search(raw, rest);
    path_.pop_back();
    return found;
  }

  bool search_members(std::string_view raw, std::span<const Step> rest) {
    Step key;
    bool found = false;
    for (std::size_t i = 0; i < std::min(rest.size(), kMostNamesInKey); ++i) {
      if (rest[i].kind != Step::Kind::kMember || (found && wanted_ == Spellings::kPreferred)) break;
      key.name.append(i == 0 ? "" : ".").append(rest[i].name);
      found |= descend(key, find_member(raw, key.name), rest.subspan(i + 1));
    }
    return found;
  }

  bool search_elements(std::string_view raw, std::span<const Step> rest) {
    if (kind_of(raw) != Kind::kArray) return false;
    const Step& step = rest.front();
    bool found = false;
    std::size_t index = 0;
    for (const std::string_view element : Elements{raw}) {
      if (step.kind == Step::Kind::kEveryElement || ++index == step.index) {
        found |= descend(step, element, rest.subspan(1));
      }
    }
    return found;
  }

  Spellings wanted_;
  Path path_;
  std::vector<Path> found_;
};

}  // namespace

std::string_view find_path(std::string_view raw, std::span<const std::string> names) {
  if (names.empty()) return raw;
  if (kind_of(raw) != Kind::kObject) return {};
  std::string_view found = find_path(find_member(raw, names.front()), names.subspan(1));
  std::string key;
  for (std::size_t i = 1; found.empty() && i < std::min(names.size(), kMostNamesInKey); ++i) {
    key.append(i == 1 ? names.front() : "").append(".").append(names[i]);
    found = find_path(find_member(raw, key), names.subspan(i + 1));
  }
  return found;
}

std::vector<Path> find_spellings(std::string_view raw, const Path& path, Spellings wanted) {
  SpellingSearch search{wanted};
  search.search(raw, path);
  return search.take();
}

}  // namespace ep::json
