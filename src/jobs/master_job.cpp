#include "jobs/master_job.hpp"

#include "crystal/built_in.hpp"
#include "io/images/png_writer.hpp"
#include "io/masters/crystal_file.hpp"
#include "io/masters/emsoft_master.hpp"
#include "io/output_file.hpp"
#include "run/crystal_master.hpp"

namespace kikudex {
namespace {

/// Both hemispheres as seen from +z, with x to the right and y up.
Matrix<Colour> draw_master(const MasterPattern& master) {
  const size_t side = master.side;
  Matrix<float> both({side, 2 * side});
  for (size_t half = 0; half < 2; ++half) {
    const Matrix<float> disc = stereographic(master.intensity, side, half == 1, std::nanf(""));
    for (size_t row = 0; row < side; ++row)
      std::ranges::copy(disc.row(row), &both(side - 1 - row, half * side));
  }
  return in_grey(both);
}

}  // namespace

Structure write_master(const MasterRequest& request, Monitor& monitor) {
  const std::array<std::filesystem::path, 1> inputs{request.crystal};
  OutputFile output(request.output, request.overwrite, inputs);
  std::optional<OutputFile> image;
  if (!request.image.empty()) {
    require_png_name(request.image);
    if (std::filesystem::weakly_canonical(std::filesystem::absolute(request.image)) ==
        std::filesystem::weakly_canonical(std::filesystem::absolute(request.output)))
      throw InputError(request.image.string() +
                       ": the master and its image need two names that differ");
    image.emplace(request.image, request.overwrite, inputs);
  }
  Structure structure = load_crystal(request.crystal, monitor);
  const Resources resources = available_resources();
  ThreadPool pool(resources.threads);
  const SpectralMaster master =
      MasterMaker{Cache::usual_folder(), resources.memory_bytes, pool, monitor}.make(
          request.crystal, structure, request.settings);
  {
    hdf5::File file = hdf5::File::create(output.temporary(), output.path());
    write_emsoft_master(
        file, master,
        is_built_in_name(request.crystal) ? request.crystal : phase_name_for(request.crystal));
    file.flush();
  }
  output.commit();
  if (image) {
    image->append(encode_png(draw_master(master.summed())));
    image->commit();
  }
  return structure;
}

}  // namespace kikudex
