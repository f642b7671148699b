// Indexes a map of 8-bit patterns from standard input, and prints a line for each point:
//
//     index_bytes CONFIG ROWS COLUMNS HEIGHT WIDTH < patterns.raw

#include <exception>
#include <fstream>
#include <iostream>
#include <iterator>
#include <kikudex/index.hpp>
#include <string>

int main(int argc, char** argv) try {
  std::ifstream file(argc == 6 ? argv[1] : "");
  if (!file) {
    std::cerr << "usage: index_bytes CONFIG ROWS COLUMNS HEIGHT WIDTH < patterns.raw\n";
    return 2;
  }
  const std::string config(std::istreambuf_iterator<char>(file), {});

  kikudex::Tensor patterns;
  for (int i = 2; i < argc; ++i) patterns.shape.push_back(std::stoul(argv[i]));
  for (char byte = 0; std::cin.get(byte);)
    patterns.values.push_back(static_cast<unsigned char>(byte));

  const kikudex::IndexedMap map = kikudex::index_patterns(config, patterns);

  for (const std::string& warning : map.warnings) std::cerr << "warning: " << warning << '\n';
  for (const kikudex::IndexedPoint& point : map.points) {
    std::cout << point.phase_id << ' ' << point.status;
    for (const double angle : point.euler_radians) std::cout << ' ' << angle;
    std::cout << ' ' << point.score << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
