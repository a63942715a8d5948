// Reads the settings in a file that was written for kcat, or for a Java client.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ep::kafka {

struct Setting {
  std::string name;
  std::string value;
  std::string place;  // "client.properties:7" or "-X", for messages.
  bool is_in_java_file = false;
};

// Throws UsageError. No message quotes a line, since that may hold a password.
std::vector<Setting> parse_properties(const std::string& path, std::string_view content);
Setting parse_assignment(std::string_view text, const std::string& place);

}  // namespace ep::kafka
