#include "threeway/indclus/cover.hpp"

#include <algorithm>

namespace softroot::threeway {

Cover::Cover(const Similarities& data, Index n_clusters, Executor& executor)
    : data_(&data),
      executor_(&executor),
      size_(n_clusters),
      memberships_(data.n_objects * size_),
      shared_objects_(size_ * size_),
      weights_(data.n_subjects * size_),
      constants_(data.n_subjects),
      error_(data.variation),
      solver_(size_),
      partners_(size_ * size_),
      quadratic_(size_ * size_),
      linear_(size_),
      flip_costs_(size_) {
  Index complete_table = -1;
  for (Index h = 0; h < data.n_subjects; ++h) {
    groups_.emplace_back(data.subjects[h], size_);
    const bool complete = data.subjects[h].complete;
    if (complete && complete_table >= 0) {
      tables_.push_back(complete_table);
      continue;
    }
    tables_.push_back(static_cast<Index>(table_subjects_.size()));
    table_subjects_.push_back(h);
    if (complete) complete_table = tables_.back();
  }
  shared_pairs_.resize(table_subjects_.size() * size_ * size_);
  weight_products_.resize(shared_pairs_.size());
}

double Cover::fitted(Index h, Index i, Index l) const {
  double value = constants_[h];
  for (Index k = 0; k < size_; ++k) value += (holds(i, k) && holds(l, k)) * weight(h, k);
  return value;
}

void Cover::count_partners(Index h, Index i, double* partners) const {
  const Matrix& matrix = data_->subjects[h];
  const double own_cell = matrix.diagonal && !std::isnan(matrix.at(i, i)) ? 0.5 : 0;
  for (Index cell = 0; cell < size_ * size_; ++cell)
    partners[cell] = shared_objects_[cell] + own_cell;
  const auto leave_out = [&](Index l) {
    const std::uint8_t* row = &memberships_[l * size_];
    for (Index k = 0; k < size_; ++k) {
      if (!row[k]) continue;
      for (Index m = 0; m < size_; ++m) partners[k * size_ + m] -= row[m];
    }
  };
  leave_out(i);
  if (matrix.complete) return;
  for (Index l = 0; l < matrix.n_objects; ++l) {
    if (l != i && std::isnan(matrix.at(i, l))) leave_out(l);
  }
}

void Cover::set(Index i, Index k, bool member) {
  if (holds(i, k) == member) return;
  if (data_->n_subjects * data_->n_objects > 2000) executor_->checkpoint();
  const double sign = member ? 1 : -1;
  const auto add_to_row_and_column = [&](double* table, const auto& amount) {
    for (Index m = 0; m < size_; ++m) {
      if (m != k && !holds(i, m)) continue;
      table[m * size_ + k] = table[k * size_ + m] += sign * amount(m);
    }
  };
  for (std::size_t table = 0; table < table_subjects_.size(); ++table) {
    const Matrix& matrix = data_->subjects[table_subjects_[table]];
    const double own_cell = matrix.diagonal && !std::isnan(matrix.at(i, i)) ? 0.5 : 0;
    for (Index m = 0; m < size_; ++m)
      partners_[m] = shared_objects_[k * size_ + m] + own_cell - !member;
    for (Index l = 0; l < matrix.n_objects && !matrix.complete; ++l) {
      if (l == i || !holds(l, k) || !std::isnan(matrix.at(i, l))) continue;
      for (Index m = 0; m < size_; ++m) partners_[m] -= holds(l, m);
    }
    add_to_row_and_column(&shared_pairs_[table * size_ * size_],
                          [&](Index m) { return partners_[m]; });
  }
  add_to_row_and_column(shared_objects_.data(), [](Index) { return 1.0; });
  for (Groups& groups : groups_) member ? groups.add(k, i) : groups.remove(k, i);
  memberships_[i * size_ + k] = member;
}

void Cover::assign(const Memberships& memberships) {
  for (Index cell = 0; cell < data_->n_objects * size_; ++cell) {
    set(cell / size_, cell % size_, memberships[cell]);
  }
}

void Cover::fit_weights() {
  executor_->checkpoint();
  error_ = 0;
  std::fill(weight_products_.begin(), weight_products_.end(), 0.0);
  for (Index h = 0; h < data_->n_subjects; ++h) {
    const Matrix& matrix = data_->subjects[h];
    if (matrix.pairs == 0) continue;
    if (size_ > 30) executor_->checkpoint();
    // Centring the columns takes the constant out of the problem.
    const Groups& groups = groups_[h];
    const double* pairs = &shared_pairs_[table_of(h) * size_ * size_];
    const bool same_gram = h > 0 && table_of(h) == table_of(h - 1);
    for (Index k = 0; k < size_; ++k) {
      const double share = groups.pairs(k) / matrix.pairs;
      solver_.rhs[k] = groups.sum(k) - share * matrix.sum;
      for (Index m = 0; m < size_ && !same_gram; ++m) {
        solver_.gram[k * size_ + m] = pairs[k * size_ + m] - share * groups.pairs(m);
      }
    }
    double* weights = &weights_[h * size_];
    solver_.solve(weights, data_->tolerance / data_->n_subjects);

    double rest = matrix.sum;
    double* products = &weight_products_[table_of(h) * size_ * size_];
    error_ += matrix.squares - matrix.sum * matrix.sum / matrix.pairs;
    for (Index k = 0; k < size_; ++k) {
      rest -= weights[k] * groups.pairs(k);
      error_ -= weights[k] * solver_.rhs[k];
      for (Index m = 0; m < size_; ++m) products[k * size_ + m] += weights[k] * weights[m];
    }
    constants_[h] = rest / matrix.pairs;
  }
}

void Cover::write_object_costs(Index i) {
  std::fill(quadratic_.begin(), quadratic_.end(), 0.0);
  std::fill(linear_.begin(), linear_.end(), 0.0);
  for (std::size_t table = 0; table < table_subjects_.size(); ++table) {
    count_partners(table_subjects_[table], i, partners_.data());
    const double* products = &weight_products_[table * size_ * size_];
    for (Index cell = 0; cell < size_ * size_; ++cell)
      quadratic_[cell] += products[cell] * partners_[cell];
  }
  for (Index h = 0; h < data_->n_subjects; ++h) {
    for (Index k = 0; k < size_; ++k) {
      const double pairs = groups_[h].link_pairs(k, i, holds(i, k));
      linear_[k] += weight(h, k) * (groups_[h].link(k, i) - constants_[h] * pairs);
    }
  }
}

bool Cover::improve_object(Index i) {
  if (size_ > 30) executor_->checkpoint();
  write_object_costs(i);
  // From here `linear_` is net of the clusters that the object is in.
  const auto account_for = [&](Index k, double sign) {
    for (Index m = 0; m < size_; ++m) linear_[m] -= sign * quadratic_[k * size_ + m];
  };
  for (Index k = 0; k < size_; ++k) {
    if (holds(i, k)) account_for(k, 1);
  }
  double* signs = partners_.data();
  for (bool changed = false;; changed = true) {
    for (Index k = 0; k < size_; ++k) {
      signs[k] = 1 - 2 * holds(i, k);
      flip_costs_[k] = quadratic_[k * size_ + k] - 2 * signs[k] * linear_[k];
    }
    double best = -data_->tolerance;
    Index first = -1, second = -1;
    for (Index k = 0; k < size_; ++k) {
      if (flip_costs_[k] < best) best = flip_costs_[k], first = k, second = -1;
      for (Index m = 0; m < k; ++m) {
        const double cost =
            flip_costs_[k] + flip_costs_[m] + 2 * signs[k] * signs[m] * quadratic_[k * size_ + m];
        if (cost < best - data_->tolerance) best = cost, first = k, second = m;
      }
    }
    if (first < 0) return changed;
    for (const Index k : {first, second}) {
      if (k < 0) continue;
      account_for(k, holds(i, k) ? -1 : 1);
      set(i, k, !holds(i, k));
    }
  }
}

}  // namespace softroot::threeway
