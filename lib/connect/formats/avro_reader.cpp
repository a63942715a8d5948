#include "connect/formats/avro_reader.hpp"

namespace ep::formats {

Status AvroReader::next(Message& message) {
  for (;;) {
    std::string_view bytes = input_.bytes();
    const avro::ContainerReader::Record* record = container_.next(bytes);
    input_.consume(input_.bytes().size() - bytes.size());
    if (record != nullptr) {
      message.payload = message.original = record->text;
      message.decoded = message.one_line = true;
      message.type_name = record->type_name;
      message.problem = record->error;
      message.records = record->count;
      message.byte_offset = record->block_offset;
      return Status::kReady;
    }
    const Status status = input_.fill();
    if (status == Status::kEnd) {
      input_.throw_if_failed();
      container_.finish();
    }
    if (status != Status::kReady) return status;
  }
}

}  // namespace ep::formats
