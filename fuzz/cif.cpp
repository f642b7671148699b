#include "crystal/cif.hpp"

#include "crystal/contents.hpp"
#include "support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace kikudex;
  return fuzz::attempt(data, size, [](std::string_view bytes, Monitor& monitor) {
    completed(structure_from_cif(std::string(bytes), "input", monitor), "input", monitor);
  });
}
