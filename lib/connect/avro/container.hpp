// Reads an Avro container file from bytes that are handed to it piece by piece.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/state.hpp"
#include "core/json/limits.hpp"

namespace ep::avro {

inline constexpr std::string_view kContainerMagic{"Obj\x01", 4};

class ContainerReader {
 public:
  struct Record {
    // Valid JSON of any kind on one line. If there is an `error`, the bytes that could not be read instead:
    // the rest of their block, since Avro does not show where the next record starts.
    std::string_view text;
    std::string_view type_name;  // See Transcoder::type_name().
    std::string error;
    std::uint64_t count = 1;  // Of the records in `text`.
    std::uint64_t block_offset = 0;
  };

  // `name` is for messages.
  ContainerReader(std::string name, json::Limits limits);
  ~ContainerReader();

  // Takes what it needs from the front of `input`, which need not outlive the call. Returns null once all of
  // `input` is used up and no whole record is left. The record dies at the next call. Throws Failure if the
  // file's own structure is broken. Containers may follow each other, as `cat` leaves them.
  const Record* next(std::string_view& input);

  // Call at the end of the file. Throws Failure if it ends in the middle of a block.
  void finish() const;

  // The position after the record that was returned last.
  void save(StateWriter& out) const;
  // Returns the offset in the file from which bytes must be handed in.
  std::uint64_t restore(StateReader& in);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ep::avro
