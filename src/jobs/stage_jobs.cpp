#include "jobs/stage_jobs.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <numeric>
#include "config/stage_files.hpp"
#include "core/text.hpp"
#include "io/hdf5/file.hpp"
#include "io/images/png_writer.hpp"
#include "io/output_file.hpp"
#include "io/toml/file.hpp"
#include "run/workspace.hpp"
#include "stages/learning/training.hpp"

namespace kikudex {

namespace {

/// The device, threads and memory that a table [compute] asks for.
struct StageMachine {
  StageMachine(Parameters& tree, Monitor& monitor)
      : device(open_device(read_compute(tree.get("compute")), monitor)),
        workers{device->pool, monitor, device->memory_bytes} {}

  ChainState start(const ArraySource& input) const {
    return {*device->backend, StackShape::of(input.extents), stage_files(),
            input.static_background};
  }

  std::unique_ptr<Device> device;
  Workers workers;
};

Parameters read_job(const StageJob& job) {
  Parameters tree = read_toml(job.file);
  for (const std::string& assignment : job.assignments) apply_assignment(tree, assignment);
  return tree;
}

Parameters& listed_stages(Parameters& tree) {
  constexpr std::string_view fix =
      "add [[stages]] with a stage = \"NAME\"; `kikudex stages` lists them";
  Parameters& stages = tree.require("stages", fix);
  if (stages.tables().empty()) stages.fail(fmt::format("is empty; {}", fix));
  return stages;
}

ArraySource open_images(Parameters& tree, std::string_view key, Monitor& monitor) {
  Parameters& place =
      tree.require(key, fmt::format(R"(add {} = {{ file = "in.h5", dataset = "/images" }})", key));
  ArraySource images = open_array(place, monitor);
  if (StackShape::of(images.extents).image.size() > StageSetup::most_values) {
    place.fail(fmt::format("is {}; use smaller images", extents_text(images.extents)));
  }
  return images;
}

std::vector<std::filesystem::path> files_of(const StageJob& job, const ArraySource& input,
                                            const ChainState& state) {
  std::vector<std::filesystem::path> files = input.files;
  files.insert(files.end(), state.files_read.begin(), state.files_read.end());
  files.push_back(job.file);
  return files;
}

Tensor run_in_memory(const Chain& chain, const ArraySource& input, const Workers& workers) {
  const StackShape out = chain.output();
  Tensor result{out.extents(input.extents.size()),
                std::vector<float>(out.count * out.image.size())};
  const ImageSink hold = [&](size_t first, std::span<const float> values) {
    std::ranges::copy(values, &result.values[first * out.image.size()]);
  };
  run_stack(chain, input, hold, workers);
  return result;
}

/// Without a range, grey is stretched and colours are from 0 to 255. NaN is transparent.
Matrix<Colour> picture_of(const Tensor& image, ImageShape shape, std::vector<double> range) {
  if (range.empty() && shape.channels == 1) {
    Matrix<float> grey(shape.plane);
    std::ranges::copy(image.values, grey.values().begin());
    return in_grey(grey);
  }
  if (range.empty()) range = {0, 255};
  Matrix<Colour> picture(shape.plane, {0, 0, 0, 255});
  for (size_t i = 0; i < shape.plane.size(); ++i) {
    Colour& pixel = picture.values()[i];
    for (size_t channel = 0; channel < std::max<size_t>(shape.channels, 3); ++channel) {
      const double share =
          (image.values[channel % shape.channels * shape.plane.size() + i] - range[0]) /
          (range[1] - range[0]);
      if (std::isnan(share)) {
        pixel = {};
        break;
      }
      pixel[channel] = static_cast<std::uint8_t>(std::lround(255 * std::clamp(share, 0.0, 1.0)));
    }
  }
  return picture;
}

void run_to_png(const Chain& chain, const ArraySource& input, Parameters& place, OutputFile& output,
                const Workers& workers) {
  place.allow_only({"file", "range"});
  const StackShape out = chain.output();
  if (out.count != 1 || out.image.channels == 2 || out.image.channels > 4) {
    place.get("file").fail(
        fmt::format("is a PNG, which holds one image of 1, 3 or 4 channels, but the stages make "
                    "{}; write an .h5 file",
                    extents_text(out.extents())));
  }
  std::vector<double> range;
  if (const Parameters* given = place.find("range")) {
    range = given->numbers({"black", "white"}, -1e30, 1e30);
    if (range[0] == range[1])
      given->fail("must have two different values, for black and for white");
  }
  output.append(encode_png(picture_of(run_in_memory(chain, input, workers), out.image, range)));
}

void run_to_hdf5(const Chain& chain, const ArraySource& input, Parameters& place,
                 const OutputFile& output, const Workers& workers) {
  place.allow_only({"file", "dataset"});
  const std::string& name = place.get("dataset", "/images").text();
  if (name.empty() || name.ends_with('/') || name.ends_with('.'))
    place.get("dataset").fail("must be a name, such as \"/images\"");
  hdf5::File file = hdf5::File::create(output.temporary(), output.path());
  hdf5::Dataset images =
      file.add_dataset<float>(name, chain.output().extents(input.extents.size()));
  run_stack(
      chain, input,
      [&](size_t first, std::span<const float> values) { images.write(first, values); }, workers);
  file.flush();
}

bool is_png(Parameters& file) {
  const std::string extension = lower_case(file.path().extension().string());
  constexpr std::array others{".tif", ".tiff", ".bmp", ".jpg", ".jpeg",
                              ".csv", ".txt",  ".npy", ".ang", ".ctf"};
  if (std::ranges::count(others, extension) > 0) file.fail("must be an HDF5 file or a .png");
  return extension == ".png";
}

}  // namespace

RunSummary run_stages(const StageJob& job, Monitor& monitor) {
  Parameters tree = read_job(job);
  tree.allow_only({"input", "output", "compute", "stages"});
  Parameters& place = tree.get("output");
  place.allow_only({"file", "dataset", "range"});
  Parameters& file = place.require("file", R"(add output = { file = "out.h5" })");
  const bool png = is_png(file);
  const ArraySource input = open_images(tree, "input", monitor);
  StageMachine machine(tree, monitor);
  const Chain chain(listed_stages(tree), machine.start(input));
  OutputFile output(file.path(), job.overwrite, files_of(job, input, chain.state()));
  if (png) {
    run_to_png(chain, input, place, output, machine.workers);
  } else {
    run_to_hdf5(chain, input, place, output, machine.workers);
  }
  output.commit();
  return {output.path(), chain.output()};
}

TrainSummary train_stages(const StageJob& job, Monitor& monitor) {
  Parameters tree = read_job(job);
  tree.allow_only({"input", "target", "output", "compute", "stages", "train"});
  tree.get("output").allow_only({"file"});
  const std::filesystem::path path =
      tree.get("output").require("file", R"(add output = { file = "network.h5" })").path();
  const TrainingSettings settings = read_training(tree.get("train"));
  const TrainingData training_data{open_images(tree, "input", monitor),
                                   open_images(tree, "target", monitor)};
  if (StackShape::of(training_data.input.extents).count !=
      StackShape::of(training_data.target.extents).count) {
    tree.get("target").fail(fmt::format("is {}, but the input is {}; each image needs one target",
                                        extents_text(training_data.target.extents),
                                        extents_text(training_data.input.extents)));
  }
  StageMachine machine(tree, monitor);
  std::unique_ptr<OutputFile> output;
  const Network network =
      train(listed_stages(tree), machine.start(training_data.input), training_data, settings,
            machine.workers, [&](const ChainState& state) {
              check_output(path, job.overwrite, training_data.target.files);
              output = std::make_unique<OutputFile>(path, job.overwrite,
                                                    files_of(job, training_data.input, state));
            });
  {
    hdf5::File file = hdf5::File::create(output->temporary(), path);
    write_network(network, file);
    file.flush();
  }
  output->commit();
  return {path, network.found, network.first_error, network.last_error};
}

Tensor run_pipeline(std::string_view toml, const Tensor& images) {
  const double size =
      std::accumulate(images.shape.begin(), images.shape.end(), 1.0, std::multiplies<double>());
  if (images.shape.size() > 4 || size == 0 || size != static_cast<double>(images.values.size())) {
    throw InputError(
        fmt::format("the shape is {} and there are {} values; it must have at most four axes, "
                    "whose product equals that number",
                    extents_text(images.shape), images.values.size()));
  }
  Parameters tree = parse_toml(toml, {"pipeline", "."});
  tree.allow_only({"compute", "stages"});
  Monitor silent;
  StageMachine machine(tree, silent);
  const ArraySource input = ArraySource::viewing(images);
  return run_in_memory(Chain(listed_stages(tree), machine.start(input)), input, machine.workers);
}

}  // namespace kikudex
