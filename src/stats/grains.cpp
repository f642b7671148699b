#include "stats/grains.hpp"

#include <algorithm>
#include <utility>
#include "core/bessel.hpp"

namespace kikudex {

size_t GrainBuilder::root(size_t label) {
  while (pieces_[label].parent != label)
    label = pieces_[label].parent = pieces_[pieces_[label].parent].parent;
  return label;
}

void GrainBuilder::absorb(Piece& piece, const Quaternion& sum, size_t points) const {
  piece.sum = piece.sum + symmetries_[piece.phase].nearest_equivalent(sum, piece.sum);
  piece.points += points;
}

size_t GrainBuilder::add(std::int32_t phase, const Orientation& orientation,
                         std::span<const size_t> linked_labels) {
  if (linked_labels.empty()) {
    pieces_.push_back({pieces_.size(), 1, phase, orientation.q});
    return pieces_.size() - 1;
  }
  size_t own = root(linked_labels[0]);
  for (const size_t label : linked_labels.subspan(1)) {
    size_t other = root(label);
    if (other == own) continue;
    if (other < own) std::swap(own, other);
    pieces_[other].parent = own;
    absorb(pieces_[own], pieces_[other].sum, pieces_[other].points);
  }
  absorb(pieces_[own], orientation.q, 1);
  return own;
}

GrainBuilder::Table GrainBuilder::finish() {
  Table table;
  for (size_t label = 0; label < pieces_.size(); ++label) {
    if (const size_t first = root(label); first != label) {
      table.grain_of_label.push_back(table.grain_of_label[first]);
      continue;
    }
    const Piece& piece = pieces_[label];
    table.grain_of_label.push_back(std::ssize(table.grains));
    table.grains.push_back(
        {piece.phase, piece.points, symmetries_[piece.phase].reduce({normalized(piece.sum)}),
         concentration(std::min(norm(piece.sum) / static_cast<double>(piece.points), 1.0))});
  }
  return table;
}

}  // namespace kikudex
