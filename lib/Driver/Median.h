#ifndef INGOT_LIB_DRIVER_MEDIAN_H
#define INGOT_LIB_DRIVER_MEDIAN_H

#include <algorithm>
#include <vector>

namespace ingot {

/// Of at least one sample.
inline double median(std::vector<double> samples) {
  auto middle = samples.begin() + std::ssize(samples) / 2;
  std::ranges::nth_element(samples, middle);
  return *middle;
}

} // namespace ingot

#endif // INGOT_LIB_DRIVER_MEDIAN_H
