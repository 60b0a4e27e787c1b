#include "replay/compare/flow.hpp"

#include <utility>

#include "replay/os/interrupt.hpp"
#include "trace/opencl.hpp"

namespace clr {
namespace {

const std::map<uint64_t, Strand> fresh_strands{{0, {}}};
const KernelState no_kernel{};

Range all_of_access(const Access& access) { return {0, access.where.rows.packed_size()}; }

}  // namespace

uint64_t mixed(std::initializer_list<uint64_t> parts) {
  return hash_of({reinterpret_cast<const uint8_t*>(parts.begin()), parts.size() * sizeof(uint64_t)}).low;
}

uint64_t digest_of(std::string_view text) { return hash_of(bytes_of(text)).low; }

uint64_t digest_of(const Blob& blob) {
  uint64_t digest = hash_of(blob.bytes).low;
  for (const Hash& chunk : blob.chunks) digest = mixed({digest, chunk.low, chunk.high});
  return digest;
}

Bytes host_bytes(const Strand& strand, Range packed, const ChunkSource& chunks) {
  Bytes bytes(packed.size());
  const Blob& data = strand.host->bytes;
  const uint64_t from = packed.begin - strand.host_base;
  if (!strand.host->repeats) read_blob(data, chunks, from, {bytes.data(), bytes.size()});
  for (size_t at = 0; strand.host->repeats && at < bytes.size(); ++at) bytes[at] = data.bytes[(from + at) % data.size];
  return bytes;
}

std::vector<StrandPiece> Flow::pieces(const Access& access) const {
  std::vector<StrandPiece> found;
  const auto root = roots_.find(access.memory->root);
  const Strands& strands = root != roots_.end() ? root->second : fresh_strands;
  access.where.rows.for_each_piece(all_of_access(access), [&](uint64_t offset, uint64_t packed, uint64_t length) {
    const uint64_t begin = access.where.offset + offset;
    for (auto each = std::prev(strands.upper_bound(begin)); each != strands.end() && each->first < begin + length;) {
      const uint64_t from = std::max(begin, each->first);
      Strand strand = (each++)->second;
      const uint64_t to = each == strands.end() ? begin + length : std::min(begin + length, each->first);
      strand.base = strand.launch != 0 ? strand.base - begin + packed : 0;
      strand.host_base = strand.host ? strand.host_base - begin + packed : 0;
      if (found.empty() || found.back().strand != strand) found.push_back({{from - begin + packed}, std::move(strand)});
      found.back().packed.end = to - begin + packed;
    }
  });
  return found;
}

void Flow::put(const Access& access, const StrandPiece& piece) {
  Strands& strands = roots_.try_emplace(access.memory->root, fresh_strands).first->second;
  access.where.rows.for_each_piece(piece.packed, [&](uint64_t offset, uint64_t packed, uint64_t length) {
    const uint64_t begin = access.where.offset + offset;
    const auto end = strands.try_emplace(begin + length, std::prev(strands.upper_bound(begin + length))->second).first;
    const auto first = strands.insert_or_assign(begin, piece.strand).first;
    first->second.base += begin - packed;
    first->second.host_base += begin - packed;
    strands.erase(std::next(first), end);
  });
}

uint64_t Flow::host_digest(const StrandPiece& piece) const {
  const auto& [packed, strand] = piece;
  if (!rules_.by_content) return mixed({packed.begin, packed.end, strand.lineage.data, strand.host_base});
  const auto [entry, is_new] = strand.host->digests.try_emplace({packed.begin, packed.end, strand.host_base});
  // A sum of weighted bytes, so that the digests of any pieces add up to that of the whole.
  for (uint64_t at = packed.begin; is_new && at < packed.end;) {
    throw_if_interrupted();
    uint64_t sum = 0;
    for (const uint8_t byte : host_bytes(strand, {at, std::min(at + host_window, packed.end)}, trace_)) {
      uint64_t weight = ++at * 0x9e3779b97f4a7c15;
      weight = (weight ^ weight >> 30) * 0xbf58476d1ce4e5b9;
      sum += (weight ^ weight >> 27) * (byte + 1U);
    }
    entry->second += sum;
  }
  return entry->second;
}

void Flow::take(const Access& access) {
  const std::vector<StrandPiece> found = pieces(access);
  const uint64_t argument = access.argument.value_or(UINT32_MAX);
  Lineage sum{
      mixed({argument, all_of_access(access).end, access.argument ? access.pointer - access.memory->offset : 0})};
  uint64_t own = 0;
  // How the host cut its data into calls is no part of the calls' lineage: it may map on one device and write on
  // another.
  std::pair<uint64_t, uint64_t> previous;
  uint64_t from_host = 0;
  for (const StrandPiece& piece : found) {
    const auto& [packed, strand] = piece;
    const std::pair origin(strand.lineage.calls, strand.base);
    if (std::exchange(previous, origin) != origin) {
      sum.calls = mixed({sum.calls, packed.begin, origin.first, origin.second});
      sum.code = mixed({sum.code, strand.lineage.code});
    }
    if (strand.host) {
      const uint64_t digest = host_digest(piece);
      from_host += digest;
      own += strand.host->is_echo ? 0 : digest;
    } else {
      sum.data = mixed({sum.data, packed.begin, strand.lineage.data});
    }
    if (strand.launch != 0 && (producers_.empty() || producers_.back() != strand.launch))
      producers_.push_back(strand.launch);
  }
  // Sums, since memory that a kernel reaches through pointers comes in no fixed order.
  lineage_.calls += sum.calls;
  lineage_.data += mixed({argument, sum.data, from_host});
  lineage_.code += sum.code;
  own_inputs_ += mixed({argument, own});
}

const KernelState& Flow::kernel() const {
  const auto* launch = step_.as<Launch>();
  const auto* state = launch != nullptr ? tracker_.find<KernelState>(launch->kernel) : nullptr;
  return state != nullptr ? *state : no_kernel;
}

std::map<uint32_t, Bytes> Flow::plain_arguments() const {
  std::map<uint32_t, Bytes> found;
  const KernelState& state = kernel();
  for (const auto& [index, argument] : state.arguments) {
    if (const auto* sampler = tracker_.find<CreateSampler>(argument.object)) {
      const std::array<uint32_t, 3> settings{sampler->normalized, sampler->addressing, sampler->filter};
      found[index] = copy_bytes(settings.data(), sizeof settings);
    } else if (!argument.value.empty() && !tracker_.memory_argument(state, argument) &&
               tracker_.find<CreateQueue>(argument.object) == nullptr) {
      found[index] = argument.value;
    }
  }
  return found;
}

std::vector<uint64_t> Flow::local_arguments() const {
  std::vector<uint64_t> sizes;
  for (const auto& [index, argument] : kernel().arguments) {
    if (argument.kind == ArgKind::no_data) sizes.push_back(argument.amount);
  }
  return sizes;
}

void Flow::enter_launch(const Launch& launch) {
  const std::string name = effects_->kernel ? effects_->kernel->name : "";
  for (uint32_t axis = 0; axis < std::min(launch.dimensions, 3U); ++axis) {
    if (launch.global[axis] != 1 || launch.offset[axis] != 0)
      lineage_.calls += mixed({axis, launch.global[axis], launch.offset[axis]});
  }
  for (const auto& [index, value] : plain_arguments()) own_inputs_ += mixed({index, digest_of(chars_of(value))});
  lineage_.data = own_inputs_;
  // The tracker's accesses, and one byte that stands for each pipe.
  std::vector<Access> accesses = effects_->accesses;
  for (const auto& [index, argument] : kernel().arguments) {
    if (const MemoryRef pipe = tracker_.memory_argument(kernel(), argument); pipe && pipe->is_pipe)
      accesses.push_back(
          {.memory = pipe, .where = {0, Rows::linear(1)}, .reads = true, .writes = true, .argument = index});
  }
  for (Access& access : accesses) {
    take(access);
    if (!access.writes || (access.argument && rules_.read_only.contains({name, *access.argument}))) continue;
    if (rules_.observed_roots && !rules_.observed_roots->contains(access.memory->root)) {
      const std::vector<StrandPiece> found = pieces(access);
      if (std::ranges::all_of(found, [](const StrandPiece& each) { return each.strand.host != nullptr; })) continue;
    }
    outputs_.push_back(std::move(access));
  }
  lineage_.calls = mixed({lineage_.calls, digest_of(name)});
  if (effects_->kernel) lineage_.code = mixed({lineage_.code, rules_.code_of(effects_->kernel->program)});
}

void Flow::follow_transfer() {
  const std::vector<Access>& accesses = effects_->accesses;
  if (const auto* release = step_.as<Release>()) roots_.erase(release->id);
  if (const auto* map = step_.as<Map>(); map != nullptr && (map->flags & CL_MAP_READ) != 0)
    shown_by_map_[map->id] = step_.readback ? digest_of(*step_.readback) : 0;
  const auto shown = shown_by_map_.extract(step_.as<Unmap>() != nullptr ? step_.as<Unmap>()->map : 0);
  if (accesses.empty() || !effects_->obstacle.empty()) return;
  if (step_.as<Copy>() != nullptr) {
    for (const StrandPiece& piece : pieces(accesses[0])) put(accesses[1], piece);
    return;
  }
  const Bytes* pattern = step_.as<Fill>() != nullptr ? &step_.as<Fill>()->pattern : nullptr;
  if (const auto* prefill = step_.as<Prefill>()) pattern = &prefill->pattern;
  if (pattern == nullptr && !is_upload(step_)) return;
  SuppliedData data{step_.number, pattern != nullptr ? Blob::holding(*pattern) : step_.upload.value_or(Blob()),
                    pattern != nullptr};
  const uint64_t digest = digest_of(data.bytes);
  data.is_echo = shown && shown.mapped() == digest;
  const auto host = data.bytes.size > 0 ? std::make_shared<const SuppliedData>(std::move(data)) : nullptr;
  // What the host changes in place is still the work of the launches before, whichever bytes it happens to touch.
  const bool in_place = shown || step_.as<HostStore>() != nullptr;
  uint64_t done = 0;
  for (const Access& access : accesses) {
    for (StrandPiece piece : in_place ? pieces(access) : std::vector<StrandPiece>{{all_of_access(access)}}) {
      piece.strand.lineage.data = digest;
      piece.strand.host = host;
      piece.strand.host_base = -done;
      put(access, piece);
    }
    done += all_of_access(access).end;
  }
}

bool Flow::next() {
  // Only now does the last launch write, so that until here pieces() has shown what it found.
  for (const Access& access : outputs_) {
    const Lineage output{mixed({lineage_.calls, access.argument.value_or(UINT32_MAX)}), lineage_.data, lineage_.code};
    put(access, {all_of_access(access), {output, tracker_.launches().count}});
  }
  outputs_.clear();
  while (reader_.next(step_)) {
    throw_if_interrupted();
    effects_ = &tracker_.apply(step_);
    lineage_ = {};
    own_inputs_ = 0;
    producers_.clear();
    if (effects_->launch != 0) {
      enter_launch(*step_.as<Launch>());
      return true;
    }
    if (is_readback(step_) && !effects_->accesses.empty()) take(effects_->accesses[0]);
    follow_transfer();
    if (is_readback(step_)) return true;
  }
  return false;
}

}  // namespace clr
