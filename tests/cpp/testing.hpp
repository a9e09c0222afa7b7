// What the C++ tests share. Each test file is a program of its own, and gets main() from here.
//
//   TEST(a_fact) {
//     const Context context("n = ", n);  // Named in any failure while it lives.
//     CHECK(n > 0);
//     CHECK_NEAR(found, expected, 1e-12);
//     CHECK_THROWS(std::invalid_argument, "part of its message", fit(points, options));
//   }
#pragma once

#include <cmath>
#include <exception>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace testing {

struct Test {
  const char* name;
  void (*body)();
};

inline std::vector<Test> tests;
inline std::vector<std::string> contexts;
inline long n_checks = 0, n_failures = 0;

// A check in a loop can fail thousands of times, and the first few say it all.
constexpr long kMostPrinted = 40;

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream stream;
  stream.precision(17);
  (stream << ... << parts);
  return stream.str();
}

class Context {
 public:
  template <class... Parts>
  explicit Context(const Parts&... parts) {
    contexts.push_back(join(parts...));
  }
  Context(const Context&) = delete;
  ~Context() { contexts.pop_back(); }
};

inline void fail(const std::string& message) {
  if (++n_failures > kMostPrinted) return;
  std::cerr << "FAILED " << message << '\n';
  for (const std::string& context : contexts) std::cerr << "  in " << context << '\n';
}

inline void check(bool holds, const char* file, int line, const char* code) {
  ++n_checks;
  if (!holds) fail(join(file, ':', line, ": ", code));
}

inline void check_near(double found, double expected, double tolerance, const char* file, int line,
                       const char* code) {
  ++n_checks;
  if (std::abs(found - expected) <= tolerance) return;
  fail(join(file, ':', line, ": ", code, " is ", found, ", not ", expected, " +- ", tolerance));
}

// An exception of another type passes through, and fails the whole test.
template <class Error, class Call>
void check_throws(const std::string& words, const Call& call, const char* file, int line) {
  ++n_checks;
  try {
    call();
    fail(join(file, ':', line, ": no error about '", words, "'"));
  } catch (const Error& error) {
    if (std::string(error.what()).find(words) != std::string::npos) return;
    fail(join(file, ':', line, ": '", error.what(), "' does not say '", words, "'"));
  }
}

inline int run_all() {
  for (const Test& test : tests) {
    const Context context(test.name);
    const long n_before = n_checks;
    try {
      test.body();
      if (n_checks == n_before) fail("to check anything");
    } catch (const std::exception& error) {
      fail(join("with an exception: ", error.what()));
    }
  }
  std::cout << tests.size() << " tests, " << n_checks << " checks, " << n_failures << " failures\n";
  return tests.empty() || n_failures > 0;
}

}  // namespace testing

using testing::Context;

#define TEST(name)                                                             \
  static void name();                                                          \
  [[maybe_unused]] static const auto name##_is_listed =                        \
      testing::tests.insert(testing::tests.end(), testing::Test{#name, name}); \
  static void name()

#define CHECK(...) testing::check(static_cast<bool>(__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)

#define CHECK_NEAR(found, expected, tolerance) \
  testing::check_near(found, expected, tolerance, __FILE__, __LINE__, #found)

#define CHECK_THROWS(Error, words, ...) \
  testing::check_throws<Error>(words, [&] { __VA_ARGS__; }, __FILE__, __LINE__)

int main() { return testing::run_all(); }
