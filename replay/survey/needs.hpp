#pragma once

#include <functional>

#include "replay/state/tracker.hpp"

namespace clr {

/// What a trace asks of a device, gathered as its steps go by.
class Needs {
 public:
  void observe(const Step& step, const Effects& effects, const Tracker& tracker);
  /// One line for each thing that the device lacks, with the first command that needs it.
  /// `recorded` are the trace's own devices, and `chunks` holds its sources.
  std::vector<std::string> lacking(const Device& device, const std::vector<Device>& recorded,
                                   const ChunkSource& chunks) const;
  /// The most bytes that its memory objects have at one time.
  uint64_t peak_memory() const { return peak_total_; }
  bool has_images() const { return has_images_; }

  struct Candidate {
    const Device& device;
    const std::vector<Device>& recorded;
    const ChunkSource& chunks;
  };

 private:
  /// Returns what is lacking, or nothing.
  using Test = std::function<std::string(const Candidate&)>;
  struct Need {
    std::string topic;
    std::string command;
    Test test;
  };

  void add(std::string_view topic, Test test);
  /// Keeps a need only if it asks for more than any before it on the same topic.
  template <class Lacks>
  void add_rising(std::string_view topic, uint64_t amount, const Lacks& test);
  void at_most(std::string_view topic, uint32_t limit, uint64_t amount);
  void capability(std::string_view topic, uint32_t limit, uint64_t bits);
  void observe_memory(const MemoryInfo& memory);
  void observe_image(const CreateImage& image);
  void observe_program(const CreateProgram& program);
  void observe_build(const ProgramRef& program);
  void observe_launch(const Launch& launch, const KernelState& kernel);

  const Step* step_ = nullptr;
  const Effects* effects_ = nullptr;
  std::vector<Need> needs_;
  std::map<std::string, uint64_t, std::less<>> highest_;
  std::unordered_map<Id, uint64_t> live_sizes_;
  uint64_t live_total_ = 0;
  uint64_t peak_total_ = 0;
  bool has_images_ = false;
};

}  // namespace clr
