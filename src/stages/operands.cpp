// Stages that combine each value with one of a second array.

#include <fmt/format.h>
#include <algorithm>
#include "stages/parts.hpp"
#include "stats/agreement.hpp"

namespace kikudex {

namespace {

/// The array under the key "other", as it meets a batch.
class Operand {
 public:
  explicit Operand(const StageSetup& setup)
      : source_(setup.source("other")), image_size_(setup.in.size()) {
    const bool cycles = setup.has("cycle") && setup["cycle"].flag();
    if (cycles) {
      check_cycle(setup);
    } else {
      align(setup);
    }
    if (values_per_image_ == 0) slot_ = setup.keep("other", source_.read_all());
  }

  const ArraySource& source() const { return source_; }

  void meet(const Pass& pass, Buffer& x, Formula formula) const {
    if (values_per_image_ == 0) {
      pass.ops.map(x, formula, {&pass.weights[slot_], repeat_, pass.first * image_size_});
      return;
    }
    std::vector<float> values(x.size() / image_size_ * values_per_image_);
    source_.read(pass.first * values_per_image_, values);
    const Buffer piece = pass.backend.upload(values, {1, values_per_image_});
    pass.ops.map(x, formula, {&piece, repeat_});
  }

  bool learns(const BackPass& pass) const { return values_per_image_ == 0 && pass.learns(slot_); }

  /// From the gradient at each place where it was used, times a factor.
  void set_slope(const BackPass& pass, const Buffer& gradient, float factor) const {
    pass.slopes[slot_] = fold(pass.ops, gradient, pass.weights[slot_].size(), repeat_);
    pass.ops.map(pass.slopes[slot_], {Function::affine, factor});
  }

 private:
  void check_cycle(const StageSetup& setup) const {
    const size_t size = size_of(source_.extents), count = setup.state.stack.count;
    if (image_size_ % size != 0) setup.need_stack();
    if (size > std::min(std::max<size_t>(count, 1) * image_size_, StageSetup::most_values)) {
      setup.misfit(fmt::format("has an operand of {}, too long to be cycled",
                               extents_text(source_.extents)));
    }
  }

  /// As NumPy broadcasts, if the axes that are not stretched lie side by side.
  void align(const StageSetup& setup) {
    Extents own = source_.extents;
    const Extents stack = setup.state.stack.extents(own.size());
    own.insert(own.begin(), stack.size() - own.size(), 1);
    size_t first = 0, end = own.size();
    while (end > 0 && own[end - 1] == 1) repeat_ *= --end > 0 ? stack[end] : 1;
    while (first < end && own[first] == 1) ++first;
    for (size_t axis = first; axis < end; ++axis) {
      if (own[axis] == stack[axis]) continue;
      const std::string count =
          stack[0] > 0 ? fmt::format("a stack of {}", stack[0]) : "each image";
      setup.misfit(fmt::format("has an operand of {}, whose axes must be the last ones of {}",
                               extents_text(source_.extents), count));
    }
    if (own[0] > 1) values_per_image_ = size_of(own) / own[0];
    if (end == 0) repeat_ = image_size_;
  }

  ArraySource source_;
  size_t image_size_;
  size_t repeat_ = 1;
  size_t values_per_image_ = 0;  ///< Not 0 if each image has its own, which are read as needed.
  size_t slot_ = 0;
};

template <int Sign>
Stage make_sum_with(StageSetup& setup) {
  const Operand other(setup);
  const float factor = Sign * setup.real("factor");
  return {[=](const Pass& pass, Buffer& x) {
            other.meet(pass, x, {Function::add, factor});
          },
          [=](const BackPass& pass, Buffer& g) {
            if (other.learns(pass)) other.set_slope(pass, g, factor);
          }};
}

Stage make_multiply(StageSetup& setup) {
  const Operand other(setup);
  const Formula times{Function::multiply, setup.real("factor")};
  return {[=](const Pass& pass, Buffer& x) { other.meet(pass, x, times); },
          [=](const BackPass& pass, Buffer& g) {
            if (other.learns(pass)) {
              Buffer products = pass.ops.copy(g);
              pass.ops.map(products, {Function::multiply}, {&pass.input});
              other.set_slope(pass, products, times.p);
            }
            other.meet(pass, g, times);
          }};
}

Stage make_equal(StageSetup& setup) {
  return {[other = Operand(setup)](const Pass& pass, Buffer& x) {
    other.meet(pass, x, {Function::equal});
  }};
}

double floor_of(const ArraySource& reference, double share) {
  const size_t size = size_of(reference.extents);
  std::vector<float> slice(reference.extents.size() < 3 ? size : size / reference.extents[0]);
  double floor = 0;
  for (size_t first = 0; first < size; first += slice.size()) {
    reference.read(first, slice);
    floor = std::max(floor, relative_floor(slice, share));
  }
  return floor;
}

Stage make_agreement(StageSetup& setup) {
  const Operand other(setup);
  double floor = setup["floor"].number(0, 1e30);
  if (setup["relative_floor"].flag()) floor = floor_of(other.source(), setup["floor"].number(0, 1));
  const Formula grade{Function::grade, static_cast<float>(setup["tolerance"].number(0, 1e30)),
                      static_cast<float>(floor)};
  constexpr size_t grades = 5;
  SparseMap columns(grades, 4);
  const auto count = [&](size_t column, Grade kind) {
    columns.add(column, static_cast<size_t>(kind));
  };
  count(0, Grade::failed), count(1, Grade::failed), count(1, Grade::passed);
  count(2, Grade::one_sided), count(3, Grade::not_a_number);
  setup.gives({1, {1, 4}});
  return {[=, size = setup.in.size(), tally = sparse_stage(setup, columns)](const Pass& pass,
                                                                            Buffer& x) {
    other.meet(pass, x, grade);
    x = pass.ops.histogram(x, size, {grades, 0, grades});
    tally.forward(pass, x);
  }};
}

StageKey other_key() {
  return required_key("other", "a number, nested lists or { file, dataset }");
}

std::vector<StageKey> arithmetic_keys() {
  return {other_key(),
          {"factor", "a number", 1.0},
          {"cycle", "true repeats other's values through the stack, whatever its shape", false},
          learn_key()};
}

}  // namespace

std::vector<StageKind> operand_stages() {
  return {

      {"add", "x + factor other", arithmetic_keys(), make_sum_with<1>},
      {"subtract", "x - factor other", arithmetic_keys(), make_sum_with<-1>},
      {"multiply", "factor x other", arithmetic_keys(), make_multiply},
      {"equal", "1 where x = other, else 0", {other_key()}, make_equal},
      {"agreement",
       "Counts against the reference `other`: failed, counted, one-sided, NaN",
       {other_key(),
        required_key("tolerance", "the share of the reference by which a value may differ"),
        {"floor", "values count only above it", 0.0},
        {"relative_floor", "true makes floor a share of the largest reference", false}},
       make_agreement},

  };
}

}  // namespace kikudex
