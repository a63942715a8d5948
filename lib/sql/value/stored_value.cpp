// The encoding is the type's three bytes and a flag, then a number, or a count and the bytes or items.
#include "sql/value/stored_value.hpp"

#include <cstring>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sql/value/nesting.hpp"

namespace ep {
namespace {

struct Head {
  Type type;
  std::uint8_t precision;
  std::uint8_t scale;
  std::uint8_t loose;
};

template <typename T>
void put(Buffer& out, T plain) {
  std::memcpy(out.room(sizeof plain), &plain, sizeof plain);
  out.commit(sizeof plain);
}

void put_count(Buffer& out, std::size_t count) { put(out, static_cast<std::uint32_t>(count)); }

bool has_text(Type type) { return type == Type::kString || type == Type::kBytes || type == Type::kJson; }

void encode(Buffer& out, Value value) {
  const NestingGuard guard;
  const FullType type = value.full_type();
  check_value_size(out.size());
  put(out, Head{type.id, type.precision, type.scale, value.is_loose()});
  if (has_text(type.id)) {
    put_count(out, value.text().size());
    out.append(value.text());
  } else if (type.id == Type::kArray) {
    put_count(out, value.elements().size());
    for (const Value element : value.elements()) encode(out, element);
  } else if (has_entries(type.id)) {
    put_count(out, value.entries().size());
    for (const Entry& entry : value.entries()) {
      encode(out, entry.key);
      encode(out, entry.value);
    }
  } else if (type.id == Type::kDecimal) {
    put(out, value.as_decimal().unscaled);
  } else if (is_temporal(type.id)) {
    put(out, value.duration().count());
  } else if (is_approximate(type.id)) {
    put(out, value.as_double());
  } else if (type.id != Type::kNull) {
    put(out, value.as_integer());
  }
}

// Trusts nothing, since the bytes may come from a file.
class Decoder {
 public:
  Decoder(std::string_view bytes, Arena& arena) : rest_(bytes), arena_(arena) {}

  Value value() {
    const NestingGuard guard;
    const auto head = get<Head>();
    switch (head.type) {
      case Type::kNull: return {};
      case Type::kBoolean: return Value::boolean(get<std::int64_t>() != 0);
      case Type::kDecimal: return decimal(head);
      case Type::kFloat: return Value::single(static_cast<float>(get<double>()));
      case Type::kDouble: return Value::real(get<double>());
      case Type::kString: return Value::string(take(count())).loose(head.loose != 0);
      case Type::kBytes: return Value::bytes(take(count()));
      case Type::kJson: return Value::json(take(count()));
      case Type::kArray: return array();
      case Type::kMap: return Value::map(entries(false));
      case Type::kRow: return Value::row(entries(true));
      default: break;
    }
    if (is_integer(head.type)) return Value::integer(get<std::int64_t>(), head.type).loose(head.loose != 0);
    return temporal(head);
  }

 private:
  static void require(bool condition) {
    if (!condition) StateReader::fail();
  }

  std::string_view take(std::size_t size) {
    require(size <= rest_.size());
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename T>
  T get() {
    T plain;
    const std::string_view bytes = take(sizeof plain);
    std::memcpy(&plain, bytes.data(), bytes.size());
    return plain;
  }

  std::size_t count() {
    const auto size = get<std::uint32_t>();
    require(size <= rest_.size());
    return size;
  }

  Value decimal(Head head) {
    const auto unscaled = get<Int128>();
    const Int128 limit = power_of_ten(kMaxDecimalDigits);
    require(head.precision <= kMaxDecimalDigits && head.scale <= head.precision && unscaled > -limit &&
            unscaled < limit);
    return Value::decimal({unscaled, head.scale}, head.precision, arena_);
  }

  Value temporal(Head head) {
    const Duration length{get<Int128>()};
    require(head.precision <= kMaxFractionDigits && EventTime{length} > kBeginningOfTime &&
            EventTime{length} < kEndOfTime);
    switch (head.type) {
      case Type::kDate: return Value::date(calendar::day_number(calendar::LocalTime{length}));
      case Type::kTime: return Value::time(length, head.precision);
      case Type::kTimestamp: return Value::timestamp(calendar::LocalTime{length}, head.precision);
      case Type::kTimestampLtz: return Value::timestamp_ltz(EventTime{length}, head.precision);
      case Type::kMonthInterval: return Value::month_interval(length.count());
      case Type::kTimeInterval: return Value::time_interval(length);
      default: StateReader::fail();
    }
  }

  Value array() {
    const std::span<Value> elements = arena_.make_array<Value>(count());
    for (Value& element : elements) element = value();
    return Value::array(elements);
  }

  std::span<const Entry> entries(bool named) {
    const std::span<Entry> all = arena_.make_array<Entry>(count());
    for (Entry& entry : all) {
      entry.key = value();
      require(!named || entry.key.type() == Type::kString);
      entry.value = value();
    }
    return all;
  }

  std::string_view rest_;
  Arena& arena_;
};

// Dies at the next call.
std::string_view encoded(Value value) {
  thread_local Buffer bytes;
  bytes.clear();
  if (!value.is_null()) encode(bytes, value);
  return bytes.view();
}

// Text and everyday numbers are by far the most usual values, so they have shortcuts both ways.
constexpr std::size_t kTextAt = sizeof(Head) + sizeof(std::uint32_t);
constexpr std::size_t kNumberSize = sizeof(Head) + sizeof(std::int64_t);

// The size of the encoding if there is a shortcut for `value`, and otherwise 0.
std::size_t simple_size(Value value) {
  if (has_text(value.type())) return kTextAt + value.text().size();
  return value.type() == Type::kBigint || value.type() == Type::kDouble ? kNumberSize : 0;
}

void encode_simple(char* out, Value value) {
  const Head head{.type = value.type(), .loose = value.is_loose()};
  std::memcpy(out, &head, sizeof head);
  if (has_text(head.type)) {
    const auto count = static_cast<std::uint32_t>(value.text().size());
    std::memcpy(out + sizeof head, &count, sizeof count);
    value.text().copy(out + kTextAt, count);
  } else {
    const std::int64_t bits =
        head.type == Type::kBigint ? value.as_integer() : std::bit_cast<std::int64_t>(value.as_double());
    std::memcpy(out + sizeof head, &bits, sizeof bits);
  }
}

[[gnu::noinline]] Value decoded_in_general(std::string_view bytes, Arena& arena) {
  return Decoder{bytes, arena}.value();
}

Value decoded(std::string_view bytes, Arena& arena) {
  if (bytes.size() < kTextAt) return bytes.empty() ? Value{} : decoded_in_general(bytes, arena);
  Head head;
  std::memcpy(&head, bytes.data(), sizeof head);
  const std::string_view text{bytes.data() + kTextAt, bytes.size() - kTextAt};
  if (head.type == Type::kJson) return Value::json(text);
  if (head.type == Type::kString) return Value::string(text).loose(head.loose != 0);
  if (head.type == Type::kBytes) return Value::bytes(text);
  if (bytes.size() == kNumberSize) {
    std::int64_t bits = 0;
    std::memcpy(&bits, bytes.data() + sizeof head, sizeof bits);
    if (head.type == Type::kBigint) return Value::bigint(bits).loose(head.loose != 0);
    if (head.type == Type::kDouble) return Value::real(std::bit_cast<double>(bits));
  }
  return decoded_in_general(bytes, arena);
}

}  // namespace

void StoredValue::assign(Value value) {
  if (value.is_null()) return encoded_.clear();
  const std::size_t size = simple_size(value);
  if (size == 0 || (has_text(value.type()) && lies_within(value.text(), encoded_))) {
    encoded_ = encoded(value);
    return;
  }
  if (encoded_.size() != size) encoded_.resize(size);
  encode_simple(encoded_.data(), value);
}

Value StoredValue::view(Arena& arena) const { return decoded(encoded_, arena); }

void StoredValue::save(StateWriter& out) const { out.text(encoded_); }

void StoredValue::restore(StateReader& in) {
  StateReader check = in;
  encoded_ = in.text();
  Arena arena;
  read_value(check, arena);
}

void write_value(StateWriter& out, Value value) {
  if (value.is_null()) return out.number(0);
  const std::size_t size = simple_size(value);
  if (size == 0) return out.text(encoded(value));
  out.number(size);
  encode_simple(out.buffer().room(size), value);
  out.buffer().commit(size);
}

Value read_value(StateReader& in, Arena& arena) {
  try {
    return decoded(in.text(), arena);
  } catch (const RecordError&) {
    StateReader::fail();
  }
}

Value copy_into(Arena& arena, Value value) { return decoded(arena.keep(encoded(value)), arena); }

}  // namespace ep
