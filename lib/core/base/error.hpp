// The three ways in which work goes wrong. The library throws; only `main` prints and exits.
#pragma once

#include <stdexcept>
#include <string_view>

namespace ep {

// One record cannot be processed. It is rejected, and work goes on.
class RecordError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The record is sound, but has no usable time.
class UnusableTime : public RecordError {
 public:
  using RecordError::RecordError;
};

// The record could be read with an option, which the message names.
class NeedsOption : public RecordError {
 public:
  using RecordError::RecordError;
};

// The command is wrong: exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The run cannot go on: exit status 1, and no `end` record.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws a Failure that reads "`what`: <the text for errno>".
[[noreturn]] void throw_system_failure(std::string_view what);

}  // namespace ep
