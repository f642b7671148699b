// Each line of the input names an image in a folder.

#include <sstream>

#include "support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace kikudex;
  return fuzz::attempt(data, size, [](std::string_view bytes, Monitor& monitor) {
    std::string bitmap(70, 0);
    for (const auto& [place, value] :
         {std::pair{0, 66}, {1, 77}, {10, 54}, {14, 40}, {18, 2}, {22, 2}, {28, 24}}) {
      bitmap[place] = static_cast<char>(value);
    }
    const std::filesystem::path folder = fuzz::scratch_folder() / "images";
    std::filesystem::remove_all(folder);
    std::filesystem::create_directory(folder);
    std::istringstream lines{std::string(bytes.substr(0, 400))};
    for (std::string name; std::getline(lines, name);) {
      std::erase_if(name, [](char letter) { return letter == 0 || letter == '/'; });
      fuzz::scratch_file("images/" + name.substr(0, 200) + ".bmp", bitmap);
    }
    fuzz::read_scan(folder, monitor);
  });
}
