#include "replay/state/objects.hpp"

#include "trace/text.hpp"

namespace clr {

Footprint MemoryInfo::in_root(const Place& place, const Shape& shape, uint32_t pixel_size) const {
  Footprint result = footprint(as_image(), place, shape, pixel_size);
  if (image && image->parent != 0 && image->row_pitch != 0) {
    result.rows = Rows::pitched(result.rows.extent, image->row_pitch, 0);
    result.offset = result.rows.offset_of({place.origin[0] * image->pixel_size, place.origin[1], 0});
  }
  result.offset += offset;
  return result;
}

std::string MemoryInfo::label() const {
  if (allocation) return formatted("{} allocation {}", allocation == AllocationKind::svm ? "SVM" : "USM", id);
  if (image) return formatted("image {}", id);
  if (is_pipe) return formatted("pipe {}", id);
  return root == id ? formatted("buffer {}", id) : formatted("sub-buffer {}", id);
}

const MemoryRef& root_of(const MemoryRef& memory) { return memory->parent ? root_of(memory->parent) : memory; }

std::vector<ProgramRef> source_units(const ProgramRef& program) {
  std::vector<ProgramRef> units;
  for (std::vector<ProgramRef> open{program}; !open.empty();) {
    const ProgramRef each = std::move(open.back());
    open.pop_back();
    if (each->inputs.empty() && each->creation.form == ProgramForm::source && each->build) units.push_back(each);
    open.insert(open.end(), each->inputs.rbegin(), each->inputs.rend());
  }
  return units;
}

}  // namespace clr
