#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "kernels/devices.hpp"

namespace kikudex {

/// The CPU back end in each instruction set that this machine has, and each shape of OpenCL kernel.
std::vector<std::string> every_backend();

/// A test that runs on each back end. OpenCL means the first GPU, or else the first device.
class BackendTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  Backend& backend() const { return *backend_; }

 private:
  std::shared_ptr<Backend> backend_;
};

#define ON_EVERY_BACKEND(suite)                                           \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(every_backend()), \
                           [](const auto& instance) { return instance.param; })

}  // namespace kikudex
