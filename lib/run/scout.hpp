// Reads ahead of the run loop for a Foresighted operator.
#pragma once

#include <string_view>
#include <vector>

#include "stream/foresighted.hpp"
#include "stream/operator.hpp"

namespace ep::run {

class Scout {
 public:
  // Does nothing unless `op` is Foresighted.
  explicit Scout(Operator& op);

  // Call at each event, with the bytes that follow it.
  void keep_ahead(std::string_view unread) {
    if (op_ != nullptr && --lead_ == 0) look_at(unread);
  }

 private:
  void look_at(std::string_view unread);

  Foresighted* op_;
  json::Projection projection_;
  json::Slot key_ = 0;
  json::Fields fields_;
  std::vector<std::string_view> keys_;
  std::size_t lead_ = 1;
};

}  // namespace ep::run
