// Between Python objects and the core's plain types. Ranges are checked by the core.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/checks.hpp"
#include "softroot/common.hpp"

namespace softroot::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

// Hands a vector's memory to NumPy without a copy.
template <class T>
py::array_t<T> to_array(std::vector<T> values, const std::vector<Index>& shape) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const T* data = owned->data();
  py::capsule owner(owned.get(), [](void* p) { delete static_cast<std::vector<T>*>(p); });
  owned.release();
  return py::array_t<T>(shape, data, owner);
}

template <class T>
std::vector<T> to_vector(const py::handle& object) {
  const auto array = object.cast<Array<T>>();
  return {array.data(), array.data() + array.size()};
}

template <class Call>
auto without_gil(const Call& call) {
  py::gil_scoped_release released;
  return call();
}

// Reads a dictionary into the core's fields. An absent key keeps the core's default.
class Params {
 public:
  // Calls read(params), and then refuses any key that it did not ask for.
  template <class Read>
  static void read_all(const py::dict& values, const Read& read) {
    Params params(values);
    read(params);
    params.refuse_unread_keys();
  }

  // The value, which is a null object if the key is absent.
  py::object take(const char* name) {
    known_.push_back(name);
    return py::reinterpret_borrow<py::object>(PyDict_GetItemString(values_.ptr(), name));
  }

  // The same, but None counts as absent too.
  py::object take_given(const char* name) {
    const py::object value = take(name);
    return value && !value.is_none() ? value : py::object();
  }

  template <class T>
  void read(const char* name, T& field) {
    if (const py::object value = take(name)) field = convert<T>(name, value, "");
  }

  template <class T>
  void read(const char* name, std::vector<T>& field) {
    if (const py::object value = take_given(name)) field = to_vector<T>(value);
  }

  // For parameters such as m="auto": that word (or None, if `word` is null) leaves the field empty.
  template <class T>
  void read(const char* name, std::optional<T>& field, const char* word = "auto") {
    const py::object value = take(name);
    if (!value) return;
    if (word ? is_word(value, word) : value.is_none()) return field.reset();
    field = convert<T>(name, value, word ? std::string(" or '") + word + "'" : " or None");
  }

  static bool is_word(const py::handle& value, const char* word) {
    return py::isinstance<py::str>(value) && value.cast<std::string>() == word;
  }

  template <class T>
  static T convert(const char* name, const py::handle& value, const std::string& otherwise) {
    std::string allowed;
    if constexpr (std::is_enum_v<T>) {
      const auto words = names(T{});
      for (std::size_t i = 0; i < words.size(); ++i) {
        if (is_word(value, words[i])) return static_cast<T>(i);
        allowed += text(i ? ", '" : "one of '", words[i], "'");
      }
    } else {
      constexpr bool is_flag = std::is_same_v<T, bool>;
      py::detail::make_caster<T> caster;
      const bool fits = (is_flag || !py::isinstance<py::bool_>(value)) &&
                        caster.load(value, /*convert=*/std::is_floating_point_v<T>);
      if (fits) return py::detail::cast_op<T>(caster);
      allowed = is_flag ? "True or False" : std::is_integral_v<T> ? "an integer" : "a number";
      if (std::is_integral_v<T> && !is_flag && PyLong_CheckExact(value.ptr())) {
        allowed += text(" of at most ", std::numeric_limits<T>::max());
      }
    }
    refuse(name, " must be ", allowed, otherwise, ", got ", std::string(py::repr(value)), ".");
  }

 private:
  explicit Params(py::dict values) : values_(std::move(values)) {}

  void refuse_unread_keys() const {
    for (const auto& item : values_) {
      const auto key = py::str(item.first).cast<std::string>();
      if (std::find(known_.begin(), known_.end(), key) != known_.end()) continue;
      std::string allowed;
      for (const std::string_view name : known_) allowed += text(allowed.empty() ? "" : ", ", name);
      refuse("The core does not read the key '", key, "'. It reads: ", allowed, ".");
    }
  }

  py::dict values_;
  std::vector<std::string_view> known_;
};

// From the dictionary that softroot._run.running() yields, which must outlive the options.
inline RunOptions to_run_options(const py::dict& run) {
  RunOptions options;
  Params::read_all(run, [&](Params& params) {
    params.read("n_threads", options.n_threads);
    params.read("seed", options.seed, nullptr);
    options.progress = [report = py::handle(params.take_given("report"))](const Progress& now) {
      py::gil_scoped_acquire held;
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (report) report(now.stage, now.done, now.total);
      return true;
    };
  });
  return options;
}

// Adds an option's spellings to `_core.option_names`, which the Literal types are tested against.
template <class Enum>
void export_names(py::module_& module, const char* name) {
  module.attr("option_names")[name] = py::tuple(py::cast(names(Enum{})));
}

void bind_fuzzy(py::module_& module);
void bind_spatial(py::module_& module);
void bind_threeway(py::module_& module);
void bind_validity(py::module_& module);

}  // namespace softroot::bindings
