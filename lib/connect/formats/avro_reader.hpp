// Reads each record of an Avro container file as a message.
#pragma once

#include "connect/avro/container.hpp"
#include "connect/formats/reader.hpp"

namespace ep::formats {

class AvroReader final : public Reader {
 public:
  AvroReader(Input& input, json::Limits limits) : input_(input), container_(input.name(), limits) {}

  Status next(Message& message) override;
  std::string_view format() const override { return "Avro container"; }
  void save(StateWriter& out) const override { container_.save(out); }
  void restore(StateReader& in) override { input_.skip_to(container_.restore(in)); }

 private:
  Input& input_;
  avro::ContainerReader container_;
};

}  // namespace ep::formats
