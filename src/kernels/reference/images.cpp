#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "kernels/reference/reference.hpp"

namespace kikudex::reference {
namespace {

template <class Pixel>
Image make_image(Shape shape, Pixel pixel) {
  Image image(shape);
  for (size_t r = 0; r < shape.rows; ++r) {
    for (size_t c = 0; c < shape.columns; ++c) image(r, c) = static_cast<float>(pixel(r, c));
  }
  return image;
}

std::vector<double> masked_values(const Image& image, const Mask& mask) {
  std::vector<double> values;
  for (size_t pixel = 0; pixel < image.shape().size(); ++pixel) {
    if (mask.uses(pixel)) values.push_back(image.values()[pixel]);
  }
  return values;
}

/// ... c b a | a b c | c b a ...
size_t mirrored(size_t index, long offset, size_t length) {
  const auto period = static_cast<long>(2 * length);
  const long phase = ((static_cast<long>(index) + offset) % period + period) % period;
  return std::min(phase, period - 1 - phase);
}

double lambert_lookup(const Image& square, const Vector3& unit) {
  const auto [x, y, z] = unit;
  const double radius = std::sqrt(std::max(0.0, 1 - std::abs(z)));
  double across = 0;
  double down = 0;
  if (std::abs(y) > std::abs(x)) {
    down = std::copysign(radius, y);
    across = down * 4 / std::numbers::pi * std::atan(x / y);
  } else if (x != 0) {
    across = std::copysign(radius, x);
    down = across * 4 / std::numbers::pi * std::atan(y / x);
  }
  const auto last = static_cast<double>(square.rows() - 1);
  const double row = last / 2 * (1 + down);
  const double column = last / 2 * (1 + across);
  const double top = std::clamp(std::floor(row), 0.0, last - 1);
  const double left = std::clamp(std::floor(column), 0.0, last - 1);
  const auto along_row = [&](double r) {
    const float* pair = &square(static_cast<size_t>(r), static_cast<size_t>(left));
    return std::lerp(double{pair[0]}, double{pair[1]}, column - left);
  };
  return std::lerp(along_row(top), along_row(top + 1), row - top);
}

}  // namespace

bool screen(const Image& image, const Mask& mask) {
  if (!std::ranges::all_of(image.values(), [](float v) { return std::isfinite(v); })) return false;
  const std::vector<double> values = masked_values(image, mask);
  const size_t highest = std::ranges::count(values, std::ranges::max(values));
  const size_t lowest = std::ranges::count(values, std::ranges::min(values));
  return 4 * highest < 3 * values.size() && 100 * (highest + lowest) < 99 * values.size();
}

Image remove_background(const Image& image, const Image& background, Removal removal) {
  return make_image(image.shape(), [&](size_t r, size_t c) {
    const double value = image(r, c);
    if (removal == Removal::subtract) return value - background(r, c);
    return background(r, c) > 0 ? value / background(r, c) : 1.0;
  });
}

Image gaussian_blur(const Image& image, double sigma) {
  const auto reach = static_cast<long>(std::ceil(6 * sigma));
  return make_image(image.shape(), [&](size_t r, size_t c) {
    double sum = 0;
    double total = 0;
    for (long y = -reach; y <= reach; ++y) {
      for (long x = -reach; x <= reach; ++x) {
        const double weight = std::exp(static_cast<double>(x * x + y * y) / (-2 * sigma * sigma));
        sum += weight * image(mirrored(r, y, image.rows()), mirrored(c, x, image.columns()));
        total += weight;
      }
    }
    return sum / total;
  });
}

Image remove_blur_within(const Image& image, const Mask& mask, double sigma) {
  const auto uses = [&](size_t r, size_t c) { return mask.uses(r * image.columns() + c); };
  const Image weights = gaussian_blur(make_image(image.shape(), uses), sigma);
  const Image sums = gaussian_blur(
      make_image(image.shape(), [&](size_t r, size_t c) { return uses(r, c) ? image(r, c) : 0; }),
      sigma);
  return make_image(image.shape(), [&](size_t r, size_t c) {
    return uses(r, c) ? image(r, c) - sums(r, c) / weights(r, c) : 0;
  });
}

Image clip_outliers(const Image& image, const Mask& mask, float reach) {
  const double mean = measure(image, mask).mean;
  double limit = 0;
  for (const double value : masked_values(image, mask))
    limit += reach * std::abs(value - mean) / static_cast<double>(mask.count());
  if (!std::isfinite(limit)) return image;
  return make_image(image.shape(), [&](size_t r, size_t c) {
    return std::clamp<double>(image(r, c), mean - limit, mean + limit);
  });
}

Brightness measure(const Image& image, const Mask& mask) {
  const std::vector<double> values = masked_values(image, mask);
  const auto count = static_cast<double>(values.size());
  double mean = 0, variance = 0;
  for (const double value : values) mean += value / count;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  return {static_cast<float>(mean), static_cast<float>(std::sqrt(variance))};
}

Image fourier_low_pass(const Image& image, double sharpness) {
  const size_t rows = image.rows();
  const size_t columns = image.columns();
  const auto wave = [&](size_t u, size_t v, size_t r, size_t c) {
    const double periods = static_cast<double>(u * r) / static_cast<double>(rows) +
                           static_cast<double>(v * c) / static_cast<double>(columns);
    return std::polar(1.0, 2 * std::numbers::pi * periods);
  };
  Matrix<std::complex<double>> spectrum(image.shape());
  for (size_t u = 0; u < rows; ++u) {
    for (size_t v = 0; v < columns; ++v) {
      for (size_t i = 0; i < rows * columns; ++i) {
        spectrum(u, v) += double{image.values()[i]} * conj(wave(u, v, i / columns, i % columns));
      }
      const double cycles = std::hypot(std::min(u, rows - u), std::min(v, columns - v));
      spectrum(u, v) *= std::exp(-sharpness * cycles * cycles);
    }
  }
  return make_image(image.shape(), [&](size_t r, size_t c) {
    std::complex<double> sum;
    for (size_t i = 0; i < rows * columns; ++i) {
      sum += spectrum.values()[i] * wave(i / columns, i % columns, r, c);
    }
    return sum.real() / static_cast<double>(rows * columns);
  });
}

Image equalize(const Image& image, size_t half_width) {
  const float lowest = std::ranges::min(image.values());
  const float scale = 255 / (std::ranges::max(image.values()) - lowest);
  const auto level = [&](size_t r, size_t c) {
    return std::floor((image(r, c) - lowest) * scale + 0.5F);
  };
  // The tile centred on corner (i, j) half_width holds the cells i - 1 and i, j - 1 and j.
  const auto mid_rank = [&](float own, size_t i, size_t j) {
    double below = 0;
    double count = 0;
    for (size_t r = 0; r < image.rows(); ++r) {
      for (size_t c = 0; c < image.columns(); ++c) {
        if (r / half_width + 1 - i > 1 || c / half_width + 1 - j > 1) continue;
        below += level(r, c) < own ? 1 : level(r, c) == own ? 0.5 : 0;
        ++count;
      }
    }
    return below / count;
  };
  const auto fraction = [&](size_t index) {
    return (static_cast<double>(index % half_width) + 0.5) / static_cast<double>(half_width);
  };
  return make_image(image.shape(), [&](size_t r, size_t c) {
    const auto along_row = [&](size_t i) {
      return std::lerp(mid_rank(level(r, c), i, c / half_width),
                       mid_rank(level(r, c), i, c / half_width + 1), fraction(c));
    };
    return std::lerp(along_row(r / half_width), along_row(r / half_width + 1), fraction(r));
  });
}

Image bin(const Image& image, size_t factor) {
  return make_image({image.rows() / factor, image.columns() / factor}, [&](size_t r, size_t c) {
    double sum = 0;
    for (size_t y = 0; y < factor; ++y) {
      for (size_t x = 0; x < factor; ++x) sum += image(r * factor + y, c * factor + x);
    }
    return sum / static_cast<double>(factor * factor);
  });
}

std::optional<std::vector<float>> normalize(const Image& image, const Mask& mask, Metric metric) {
  const std::vector<double> values = masked_values(image, mask);
  double mean = 0;
  if (metric == Metric::ncc) {
    for (const double value : values) mean += value;
    mean /= static_cast<double>(values.size());
  }
  double energy = 0;
  for (const double value : values) energy += (value - mean) * (value - mean);
  if (!(energy > 0) || !std::isfinite(energy)) return std::nullopt;
  std::vector<float> row(values.size());
  for (size_t i = 0; i < row.size(); ++i) {
    row[i] = static_cast<float>((values[i] - mean) / std::sqrt(energy));
  }
  return row;
}

double autocorrelate(const Image& image, const Mask& mask, std::span<const Lag> lags) {
  const std::span<const float> values = image.values();
  double sum = 0;
  for (const auto [shift, weight] : lags) {
    for (size_t i = 0; i + shift < values.size(); ++i) {
      if (mask.uses(i) && mask.uses(i + shift))
        sum += double{weight} * values[i] * values[i + shift];
    }
  }
  return sum;
}

Image project(const Image& north, const Image& south, const View& view, Shape shape) {
  return make_image(shape, [&](size_t r, size_t c) {
    const Vector3 ray = view.ray(r, c);
    return lambert_lookup(ray[2] < 0 ? south : north, normalized(ray));
  });
}

}  // namespace kikudex::reference
