// Between Python objects and the core's plain types. Ranges are checked by the core.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <limits>
#include <memory>
#include <optional>
#include <string>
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

// Reads an estimator's parameters into option fields. An absent key keeps the core's default.
class Params {
 public:
  explicit Params(py::dict values) : values_(std::move(values)) {}

  template <class T>
  void read(const char* name, T& field) const {
    if (values_.contains(name)) field = convert<T>(name, values_[name], "");
  }

  // For parameters such as m="auto": that word (or None, if `word` is null) leaves the field empty.
  template <class T>
  void read(const char* name, std::optional<T>& field, const char* word = "auto") const {
    if (!values_.contains(name)) return;
    const py::object value = values_[name];
    if (word ? is_word(value, word) : value.is_none()) return field.reset();
    field = convert<T>(name, value, word ? text(" or '", word, "'") : " or None");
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
  py::dict values_;
};

// From the dictionary that softroot._run.running() yields, which must outlive the options.
inline RunOptions to_run_options(const py::dict& run) {
  RunOptions options;
  Params(run).read("n_threads", options.n_threads);
  Params(run).read("seed", options.seed, nullptr);
  options.progress = [report = py::handle(run["report"])](const Progress& progress) {
    py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!report.is_none()) report(progress.stage, progress.done, progress.total);
    return true;
  };
  return options;
}

void bind_fuzzy(py::module_& module);
void bind_spatial(py::module_& module);
void bind_threeway(py::module_& module);
void bind_validity(py::module_& module);

}  // namespace softroot::bindings
