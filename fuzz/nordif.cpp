#include "support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace kikudex;
  return fuzz::attempt(data, size, [](std::string_view bytes, Monitor& monitor) {
    static const auto patterns = fuzz::scratch_file("Pattern.dat", std::string(40000, 1));
    fuzz::scratch_file("Setting.txt", bytes);
    fuzz::read_scan(patterns, monitor);
  });
}
