// jpeglib.h needs FILE, and jerror.h needs jpeglib.h.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "io/images/decoders.hpp"

namespace kikudex {
namespace {

void throw_jpeg_error(j_common_ptr state) {
  std::array<char, JMSG_LENGTH_MAX> cause{};
  state->err->format_message(state, cause.data());
  refuse_image(*static_cast<std::filesystem::path*>(state->client_data), cause.data());
}

/// For lost data the library only warns, and makes up the pixels.
void throw_jpeg_warning(j_common_ptr state, int level) {
  const int code = state->err->msg_code;
  if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR) throw_jpeg_error(state);
}

}  // namespace

Matrix<float> decode_jpeg(std::string_view bytes, const std::filesystem::path& path) {
  std::filesystem::path name = path;
  jpeg_error_mgr errors{};
  jpeg_decompress_struct state{};
  state.err = jpeg_std_error(&errors);
  errors.error_exit = throw_jpeg_error;
  errors.emit_message = throw_jpeg_warning;
  state.client_data = &name;
  jpeg_create_decompress(&state);
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(
      &state, jpeg_destroy_decompress);
  jpeg_mem_src(&state, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&state, TRUE);
  Matrix<float> image(checked_image_shape(state.image_height, state.image_width, path));
  state.out_color_space = JCS_GRAYSCALE;
  jpeg_start_decompress(&state);
  std::vector<JSAMPLE> row(image.columns());
  for (size_t r = 0; r < image.rows(); ++r) {
    JSAMPROW first = row.data();
    jpeg_read_scanlines(&state, &first, 1);
    std::ranges::copy(row, image.row(r).begin());
  }
  return image;
}

}  // namespace kikudex
