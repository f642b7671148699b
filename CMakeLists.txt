cmake_minimum_required(VERSION 3.25)
# C, because finding HDF5 compiles a C program.
project(kikudex VERSION 0.2.0 LANGUAGES C CXX)

option(KIKUDEX_OPENCL "Build the OpenCL back end" ON)
option(KIKUDEX_MPI "Run over MPI ranks, if MPI is found" ON)
option(KIKUDEX_TESTS "Build the tests and the benchmark" ON)
option(KIKUDEX_PYTHON "Build the Python package, which needs nanobind" OFF)
option(KIKUDEX_FUZZ "Build only the libFuzzer targets, which need Clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# No -march: a cluster builds on one node and runs on another. Contraction is off so that a result
# does not depend on which of a loop's versions the compiler runs for an element.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -ffp-contract=off -fno-math-errno)

# Eigen's own threads would make its results depend on their number.
add_compile_definitions(EIGEN_DONT_PARALLELIZE)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base directory, checkouts in different places share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE}")
endif()

include(cmake/dependencies.cmake)
if(KIKUDEX_FUZZ)
  add_subdirectory(fuzz)
  return()
endif()

add_subdirectory(src)
include(cmake/install.cmake)
if(KIKUDEX_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
