#pragma once

#include <string>
#include <string_view>
#include "io/images/png_writer.hpp"

namespace kikudex::report {

/// Text as it must be written in HTML or SVG, between tags or in double quotes. XML cannot hold
/// control characters or bytes that are not UTF-8, so each becomes a replacement character.
std::string escaped(std::string_view text);

std::string base64(std::string_view bytes);

/// The image as a PNG within a URI.
std::string data_uri(const Matrix<Colour>& image);

/// "#rrggbb".
std::string css_colour(const Colour& colour);

/// A column's unit as it is printed after a number.
constexpr std::string_view unit_sign(std::string_view unit) { return unit == "deg" ? "°" : ""; }

/// The largest of 1, 2 and 5 times a power of ten that does not exceed a positive value.
double round_step(double at_most);

/// An SVG text element whose baseline is at y. `anchor` is "start", "middle" or "end".
std::string svg_text(double x, double y, std::string_view markup,
                     std::string_view anchor = "start");

/// The same for users' text, which may be long: the letters shrink until it fits in `room`.
std::string svg_fitted_text(double x, double y, std::string_view markup, double room,
                            std::string_view anchor = "start");

/// An SVG path that is drawn as a thin dark line.
std::string svg_line(std::string_view path);

std::string svg_box(double x, double y, double width, double height, std::string_view fill);
std::string svg_frame(double x, double y, double width, double height);

/// An image that is stretched over a box. `attributes` are added to its element.
std::string svg_image(double x, double y, double width, double height, const Matrix<Colour>& image,
                      std::string_view attributes = "");

/// Moves elements to the right and down.
std::string svg_group(double x, double y, std::string_view elements,
                      std::string_view attributes = "");

/// Miller indices or a point group in SVG text: "-1" becomes a 1 with a bar, and m is in italics.
std::string barred(std::string_view symbol);

/// A length with a suitable unit and at most three significant digits.
std::string length_text(double micrometres);

/// A row of a table of names and values.
std::string table_row(std::string_view name, std::string_view text);

}  // namespace kikudex::report
