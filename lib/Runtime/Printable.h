// A model's names are any bytes, and some of those are commands to a terminal.

#ifndef INGOT_RUNTIME_PRINTABLE_H
#define INGOT_RUNTIME_PRINTABLE_H

// NOLINTBEGIN: this is C, which C++ files also include.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// The length of the character that a C string starts with; or 0 if it is not
/// UTF-8, is a control character, ends a line or turns the text's direction.
static inline size_t printableLength(const char *text) {
  const unsigned char *bytes = (const unsigned char *)text;
  if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
    return bytes[0] >= ' ' && bytes[0] <= '~';
  size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
  uint32_t code = bytes[0] & (0x7fu >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (bytes[i] & 0x3f);
  }
  uint32_t least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  bool isRefused =
      code < least || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ||
      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return isRefused ? 0 : length;
}

/// Turns each byte of a C string that is not part of such a character into '?'.
static inline void makePrintable(char *text, bool keepsLines) {
  while (*text) {
    size_t length = printableLength(text);
    if (length == 0 && !(keepsLines && *text == '\n'))
      *text = '?';
    text += length ? length : 1;
  }
}

// NOLINTEND

#endif // INGOT_RUNTIME_PRINTABLE_H
