#include "report/markup.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "io/json.hpp"

namespace kikudex::report {

std::string escaped(std::string_view text) {
  std::string markup;
  for (const char c : valid_utf8(text)) {
    switch (c) {
      case '&':
        markup += "&amp;";
        break;
      case '<':
        markup += "&lt;";
        break;
      case '>':
        markup += "&gt;";
        break;
      case '"':
        markup += "&quot;";
        break;
      default:
        if (static_cast<std::uint8_t>(c) < ' ' && c != '\n' && c != '\t') {
          markup += "\uFFFD";
        } else {
          markup += c;
        }
    }
  }
  return markup;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text(4 * divide_up(bytes.size(), 3), '=');
  for (size_t first = 0; first < bytes.size(); first += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - first);
    size_t bits = 0;
    for (size_t i = 0; i < count; ++i)
      bits |= size_t{static_cast<std::uint8_t>(bytes[first + i])} << (16 - 8 * i);
    for (size_t i = 0; i <= count; ++i)
      text[first / 3 * 4 + i] = digits[(bits >> (18 - 6 * i)) & 63];
  }
  return text;
}

std::string data_uri(const Matrix<Colour>& image) {
  return "data:image/png;base64," + base64(encode_png(image));
}

std::string css_colour(const Colour& colour) {
  return fmt::format("#{:02x}{:02x}{:02x}", colour[0], colour[1], colour[2]);
}

double round_step(double at_most) {
  const double power = std::pow(10, std::floor(std::log10(at_most)));
  if (at_most >= 5 * power) return 5 * power;
  return at_most >= 2 * power ? 2 * power : power;
}

std::string svg_text(double x, double y, std::string_view markup, std::string_view anchor) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     markup);
}

std::string svg_fitted_text(double x, double y, std::string_view markup, double room,
                            std::string_view anchor) {
  constexpr double letter_width = 7.5;  // In a wide font of the usual size, 13.
  double width = 0;
  for (bool in_tag = false; const char c : markup) {
    in_tag = in_tag || c == '<';
    width += in_tag ? 0 : letter_width;
    in_tag = in_tag && c != '>';
  }
  const std::string text = svg_text(x, y, markup, anchor);
  return width <= room ? text
                       : fmt::format(R"(<g font-size="{:.1f}">{}</g>)", 13 * room / width, text);
}

std::string svg_line(std::string_view path) {
  return fmt::format(R"(<path d="{}" fill="none" stroke="#222" stroke-width="0.8"/>)", path);
}

std::string svg_box(double x, double y, double width, double height, std::string_view fill) {
  return fmt::format(R"(<rect x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" fill="{}"/>)", x,
                     y, width, height, fill);
}

std::string svg_frame(double x, double y, double width, double height) {
  return svg_line(fmt::format("M{:.2f},{:.2f}h{:.2f}v{:.2f}H{:.2f}Z", x, y, width, height, x));
}

// Some drawing programs know only xlink:href, not href.
std::string svg_image(double x, double y, double width, double height, const Matrix<Colour>& image,
                      std::string_view attributes) {
  return fmt::format(
      R"(<image x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" preserveAspectRatio="none" {} xlink:href="{}"/>)",
      x, y, width, height, attributes, data_uri(image));
}

std::string svg_group(double x, double y, std::string_view elements, std::string_view attributes) {
  return fmt::format(R"svg(<g transform="translate({:.2f},{:.2f})" {}>{}</g>)svg", x, y, attributes,
                     elements);
}

std::string barred(std::string_view symbol) {
  std::string markup;
  for (size_t i = 0; i < symbol.size(); ++i) {
    if (symbol[i] == '-') {
      // The gap keeps the bars of two digits apart.
      markup += fmt::format(R"(<tspan dx="1" text-decoration="overline">{}</tspan>)", symbol[++i]);
    } else if (symbol[i] == 'm') {
      markup += R"(<tspan font-style="italic">m</tspan>)";
    } else {
      markup += symbol[i];
    }
  }
  return markup;
}

std::string length_text(double micrometres) {
  if (micrometres < 0.9995) return fmt::format("{:.3g} nm", micrometres * 1000);
  return micrometres < 999.5 ? fmt::format("{:.3g} µm", micrometres)
                             : fmt::format("{:.3g} mm", micrometres / 1000);
}

std::string table_row(std::string_view name, std::string_view text) {
  return fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", escaped(name), escaped(text));
}

}  // namespace kikudex::report
