// Expands words as bash does. glibc's wordexp() would take wildcards in quotes for real ones.
#include <glob.h>
#include <pwd.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "core/base/text.hpp"
#include "host/pipeline/syntax.hpp"

namespace ep::pipeline {
namespace {

std::ptrdiff_t count_dots(const std::filesystem::path& path) {
  return std::ranges::count_if(path, [](const auto& name) { return name == "." || name == ".."; });
}

// In the user's locale, which says what a character is, and in what order names come.
std::vector<std::string> matching_paths(const std::string& pattern) {
  const std::unique_ptr<std::remove_pointer_t<locale_t>, decltype(&freelocale)> locale{
      newlocale(LC_CTYPE_MASK | LC_COLLATE_MASK, "", nullptr), freelocale};
  locale_t before = uselocale(locale.get());
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  uselocale(before);
  std::vector<std::string> paths{found.gl_pathv, found.gl_pathv + found.gl_pathc};
  globfree(&found);
  // No wildcard stands for "." or "..".
  const std::ptrdiff_t written = count_dots(pattern);
  std::erase_if(paths, [&](const std::string& path) { return count_dots(path) > written; });
  return paths;
}

// Takes text that the parser has found well formed.
class Expander {
 public:
  explicit Expander(std::vector<std::string>& fields) : fields_(fields) {}

  void add_word(std::string_view word) {
    rest_ = word;
    take_home();
    while (!rest_.empty()) take_piece();
    end_field();
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::size_t size_of_name() const { return std::ranges::find_if_not(rest_, is_name_part) - rest_.begin(); }

  // A tilde counts at the start of a word, and after NAME= there.
  void take_home() {
    if (const std::size_t size = size_of_name();
        size > 0 && !is_digit(rest_.front()) && rest_.substr(size).starts_with("=~"))
      add_quoted(take(size + 1));
    if (!rest_.starts_with('~')) return;
    const std::string user{rest_.substr(1, rest_.find('/') - 1)};
    const passwd* const account = user.empty() ? nullptr : getpwnam(user.c_str());
    const char* const home = user.empty()         ? std::getenv("HOME")
                             : account != nullptr ? account->pw_dir
                                                  : nullptr;
    if (home == nullptr) return;
    take(1 + user.size());
    add_quoted(home);
  }

  void take_piece() {
    const char c = take(1).front();
    if (c == '\\') {
      add_quoted(take(1));
    } else if (c == '\'') {
      add_quoted(take(rest_.find('\'')));
      take(1);
    } else if (c == '"') {
      take_double_quoted();
    } else if (c == '$') {
      for (const char part : take_variable())
        part == ' ' || part == '\t' || part == '\n' ? end_field() : add_bare(part);
    } else {
      add_bare(c);
    }
  }

  void take_double_quoted() {
    add_quoted("");
    for (std::string_view c = take(1); !c.empty() && c != "\""; c = take(1)) {
      if (c == "\\" && rest_.starts_with('\n')) {
        take(1);
      } else if (c == "\\" && rest_.find_first_of("$`\"\\") == 0) {
        add_quoted(take(1));
      } else {
        add_quoted(c == "$" ? take_variable() : c);
      }
    }
  }

  // After its dollar sign, which stands for itself if no name follows.
  std::string_view take_variable() {
    const bool has_braces = rest_.starts_with('{');
    take(has_braces ? 1 : 0);
    const std::string name{take(size_of_name())};
    take(has_braces ? 1 : 0);
    const char* const value = name.empty() ? "$" : std::getenv(name.c_str());
    return value != nullptr ? value : "";
  }

  void add_bare(char c) {
    has_field_ = true;
    has_wildcard_ |= c == '*' || c == '?' || c == '[';
    text_ += c;
    pattern_ += c;
  }

  void add_quoted(std::string_view text) {
    has_field_ = true;
    text_ += text;
    for (const char c : text) {
      if (std::string_view{"*?[]!^-\\"}.find(c) != std::string_view::npos) pattern_ += '\\';
      pattern_ += c;
    }
  }

  void end_field() {
    std::vector<std::string> paths = has_wildcard_ ? matching_paths(pattern_) : std::vector<std::string>{};
    if (paths.empty() && has_field_) paths.push_back(text_);
    fields_.insert(fields_.end(), paths.begin(), paths.end());
    text_.clear();
    pattern_.clear();
    has_field_ = has_wildcard_ = false;
  }

  std::vector<std::string>& fields_;
  std::string_view rest_;
  std::string text_;
  std::string pattern_;     // The same, with what was quoted escaped.
  bool has_field_ = false;  // Quotes make one even if it is empty.
  bool has_wildcard_ = false;
};

}  // namespace

std::vector<std::string> expand(const Command& command,
                                const std::function<std::string(const Substitution&)>& path_for) {
  std::vector<std::string> fields;
  for (const Word& word : command.words) {
    std::string text;
    std::size_t copied = 0;
    for (const Substitution& substitution : word.substitutions) {
      text += word.text.substr(copied, substitution.offset - copied) + path_for(substitution);
      copied = substitution.offset;
    }
    Expander{fields}.add_word(text + word.text.substr(copied));
  }
  return fields;
}

}  // namespace ep::pipeline
