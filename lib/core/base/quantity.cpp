#include "core/base/quantity.hpp"

#include "core/base/text.hpp"

namespace ep {

std::optional<Quantity> take_quantity(std::string_view& text) {
  constexpr std::size_t kMostDigits = 19;  // The limit keeps any unit from overflowing 128 bits.
  Quantity quantity;
  std::size_t digits = 0;
  bool in_fraction = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.front() == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (!is_digit(text.front())) break;
    if (++digits > kMostDigits) return std::nullopt;
    quantity.digits = quantity.digits * 10 + (text.front() - '0');
    if (in_fraction) quantity.scale *= 10;
  }
  if (digits == 0) return std::nullopt;

  text = trim(text);
  std::size_t letters = 0;
  while (letters < text.size() && is_letter(text[letters])) ++letters;
  quantity.unit = text.substr(0, letters);
  text = trim(text.substr(letters));
  return quantity;
}

}  // namespace ep
