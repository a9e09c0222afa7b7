// Errors that name the argument, the value and what is allowed.
#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace softroot {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw std::invalid_argument(text(parts...));
}

// require(k >= 1, "n_clusters", k, "at least 1") -> "n_clusters must be at least 1, got 0."
template <class Value>
void require(bool holds, const char* name, const Value& value, const char* allowed) {
  if (!holds) refuse(name, " must be ", allowed, ", got ", value, ".");
}

}  // namespace softroot
