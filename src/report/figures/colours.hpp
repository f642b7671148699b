#pragma once

#include "core/quaternion.hpp"
#include "io/images/png_writer.hpp"

namespace kikudex::report {

/// From parts between 0 and 1.
Colour opaque(const Vector3& rgb);

/// The colour of a share between 0 and 1.
using Palette = Colour (*)(double share);
Colour viridis(double share);
Colour greys(double share);
/// White in the middle.
Colour blue_to_red(double share);

/// One row of pixels, for a colour bar.
Matrix<Colour> colour_bar(Palette palette);

/// Matplotlib's colours, which orix gives to phases.
Colour phase_colour(size_t number);

}  // namespace kikudex::report
