#include "connect/source/events/time_readers.hpp"

namespace ep::source {

calendar::EventTimeReader& TimeReaders::own_of(std::string_view input) {
  const auto found = by_input_.find(input);
  return found != by_input_.end() ? found->second : by_input_.emplace(input, shared_).first->second;
}

void TimeReaders::save(StateWriter& out) const {
  out.number(by_input_.size());
  for (const auto& [input, reader] : by_input_) {
    out.text(input);
    reader.save(out);
  }
}

void TimeReaders::restore(StateReader& in) {
  for (std::size_t left = in.count(); left > 0; --left) own_of(in.text()).restore(in);
}

}  // namespace ep::source
