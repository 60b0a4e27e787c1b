#include "replay/inspect/listing.hpp"

#include "replay/inspect/first_uses.hpp"
#include "replay/inspect/salvage.hpp"
#include "replay/os/console.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/source/signatures.hpp"
#include "replay/text/suggestion.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t previewed_components = 4;
constexpr size_t previewed_bytes = 8;

bool any_holds(const std::vector<NumberRange>& ranges, uint64_t number) {
  return ranges.empty() || std::ranges::any_of(ranges, [&](const NumberRange& range) { return range.holds(number); });
}

bool all_end_by(const std::vector<NumberRange>& ranges, uint64_t number) {
  return !ranges.empty() && std::ranges::all_of(ranges, [&](const NumberRange& range) { return range.last <= number; });
}

class Lister {
 public:
  Lister(const std::string& path, const ListingFilter& filter)
      : path_(path), filter_(filter), trace_(path), signatures_(trace_.file()), first_uses_(trace_.file()) {}

  ListingEnd run(const std::function<void(const ListedCommand&)>& show) {
    bool is_whole = true;
    for (Step step; is_whole && trace_.next(step);) {
      throw_if_interrupted();
      if (step.number == 0) continue;
      const Effects* effects = nullptr;
      noting_damage([&] { effects = &apply_validated(tracker_, step, path_); });
      if (effects == nullptr) break;
      commands_ = step.number;
      contents_.apply(step, *effects);
      if (const auto* kernel = step.as<CreateKernel>()) kernel_names_.insert(kernel->name);
      if (passes(step, *effects)) {
        show(listed(step, *effects));
        ++shown_;
      }
      is_whole = shown_ == 0 ||
                 !(all_end_by(filter_.commands, commands_) || all_end_by(filter_.launches, tracker_.launches().last()));
    }
    // A listing reads little of the bulk data.
    if (trace_.file().size() <= largest_always_verified) noting_damage([&] { trace_.file().verify(); });
    return conclusion(is_whole);
  }

 private:
  void noting_damage(const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      trace_.note_damage(error.what());
    }
  }

  bool passes(const Step& step, const Effects& effects) {
    if (!any_holds(filter_.commands, step.number) || !any_holds(filter_.launches, effects.launch)) return false;
    const auto fits = [&](const std::string& pattern) { return os::fits_wildcards(pattern, effects.kernel->name); };
    if (!filter_.kernels.empty() && (!effects.kernel || std::ranges::none_of(filter_.kernels, fits))) return false;
    if (filter_.objects.empty()) return true;
    const ListedField fields = fields_of(step.command);
    bool mentioned = false;
    for (const Id object : filter_.objects) {
      const auto touches = [&](const Access& each) { return each.memory->id == object || each.memory->root == object; };
      if (!fields.mentions(object) && std::ranges::none_of(effects.accesses, touches)) continue;
      objects_seen_.insert(object);
      mentioned = true;
    }
    return mentioned;
  }

  ListedCommand listed(const Step& step, const Effects& effects) {
    ListedCommand command{step, effects, tracker_, fields_of(step.command)};
    if (step.upload) command.upload = ListedData{step.upload->size};
    if (step.readback) command.readback = ListedData{step.readback->size};
    // Names and values come from chunks, and a command is worth showing without them.
    try {
      const auto* launch = step.as<Launch>();
      if (const auto* kernel = launch != nullptr ? tracker_.find<KernelState>(launch->kernel) : nullptr) {
        for (const auto& [index, each] : kernel->arguments) command.arguments.push_back(listed(*kernel->info, each));
      }
      if (const auto* argument = step.as<SetArg>(); argument != nullptr && effects.kernel)
        command.arguments.push_back(listed(*effects.kernel, *argument));
      if (effects.obstacle.empty() && effects.accesses.size() == 1) {
        if (step.upload) preview(*command.upload, *step.upload, effects.accesses[0]);
        if (step.readback) preview(*command.readback, *step.readback, effects.accesses[0]);
      }
    } catch (const Error& error) {
      trace_.note_damage(trace_.file().ending() == Ending::truncated ? "" : error.what());
    }
    return command;
  }

  ListedArgument listed(const KernelInfo& kernel, const SetArg& argument) {
    const DeclaredParameter& parameter = signatures_.parameter(kernel, argument.index);
    ListedArgument result{argument.index, parameter.name, parameter.type};
    const bool is_pointer = parameter.type.ends_with('*') && !parameter.is_local;
    const Bytes& bytes = argument.value;
    if (passes_value(argument, parameter) || (argument.kind == ArgKind::value && bytes != Bytes(bytes.size()))) {
      const bool typed = parameter.value && parameter.value->size == bytes.size();
      result.value = typed ? element_text(*parameter.value, bytes.data()) : "bytes " + hex_digits(bytes);
    } else if (argument.kind == ArgKind::no_data && !is_pointer) {
      result.value = byte_size(argument.amount) + " of local memory" + (parameter.is_local ? "" : ", or NULL");
    } else if (argument.kind == ArgKind::object || argument.kind == ArgKind::pointer) {
      result.object = argument.object;
      const auto* memory = tracker_.find<MemoryRef>(argument.object);
      const char* noun = tracker_.find<CreateSampler>(argument.object) != nullptr ? "sampler" : "object";
      result.value = memory != nullptr ? (*memory)->label() : formatted("{} {}", noun, argument.object);
      if (argument.kind == ArgKind::pointer && argument.amount != 0)
        result.value += formatted(" + {}", argument.amount);
    } else {
      result.value = "NULL";
    }
    return result;
  }

  /// Nothing unless an element starts where the access does.
  std::optional<ValueType> type_at(const Access& access) {
    const auto first = contents_.segments({access.memory, {access.where.offset, Rows::linear(1)}});
    Typing typing = first.empty() ? Typing() : first[0].provenance.typing;
    if (typing.pixel_size != 0) return pixel_type(typing.format, typing.pixel_size);
    if (!typing.kernel) typing = first_uses_.of(access.memory->root, commands_);
    const ValueType* type = typing.kernel ? signatures_.pointee(typing.kernel, typing.argument) : nullptr;
    const int64_t from_base = static_cast<int64_t>(access.where.offset) - typing.base;
    const bool fits = type != nullptr && type->name != "bytes" && from_base % static_cast<int64_t>(type->size) == 0;
    return fits ? std::optional(*type) : std::nullopt;
  }

  void preview(ListedData& data, const Blob& blob, const Access& access) {
    std::optional<ValueType> type = type_at(access);
    if (type && type->size > blob.size) type.reset();
    const uint64_t wanted =
        type ? type->size * std::max<size_t>(previewed_components / type->components.size(), 1) : previewed_bytes;
    Bytes bytes(std::min(wanted, blob.size));
    read_blob(blob, trace_.file(), 0, {bytes.data(), bytes.size()});
    data.has_more = bytes.size() < blob.size;
    if (!type) return data.first_values.push_back(hex_digits(bytes));
    data.type = type->name;
    for (size_t at = 0; at + type->size <= bytes.size(); at += type->size)
      data.first_values.push_back(element_text(*type, &bytes[at], previewed_components));
  }

  /// The filters' values that fit nothing, as sentences.
  std::vector<std::string> misses() const {
    std::vector<std::string> lines;
    const auto add_beyond = [&](const char* option, const auto& ranges, NumberRange held, const std::string& all) {
      for (const NumberRange& range : ranges) {
        if (range.first > held.last || range.last < held.first)
          lines.push_back(formatted("{} {}: the trace has {}", option, range.first, all));
      }
    };
    add_beyond("--range", filter_.commands, {1, commands_}, counted(commands_, "command"));
    const Launches& launches = tracker_.launches();
    add_beyond("--launch", filter_.launches, {launches.first, launches.last()}, launches.text());
    const std::vector<std::string> names(kernel_names_.begin(), kernel_names_.end());
    for (const std::string& pattern : filter_.kernels) {
      if (std::ranges::any_of(names, [&](const auto& name) { return os::fits_wildcards(pattern, name); })) continue;
      lines.push_back(formatted("no kernel is called \"{}\"{}; the trace has {}", pattern, suggestion(pattern, names),
                                names.empty() ? "none" : some_of(names)));
    }
    for (const Id object : filter_.objects) {
      const bool narrowed = !filter_.commands.empty() || !filter_.launches.empty() || !filter_.kernels.empty();
      const char* which = narrowed ? "that passes the other filters " : "";
      if (!objects_seen_.contains(object)) lines.push_back(formatted("no command {}uses object {}", which, object));
    }
    return lines;
  }

  ListingEnd conclusion(bool read_it_all) const {
    if (!trace_.damage().empty())
      return {.problem = formatted("{}; it could be read up to command {}", trace_.damage(), commands_)};
    ListingEnd end;
    if (const Ending ending = trace_.file().ending(); ending != Ending::complete) {
      const char* incomplete = "the trace is incomplete: the application did not end in order, or recording stopped";
      const std::string after = read_it_all ? formatted(", after command {}", commands_) : "";
      end.warnings.push_back((ending == Ending::truncated ? "the file is cut short" : incomplete) + after);
    }
    for (const Note& note : trace_.facts().notes) {
      if (note.kind != NoteKind::output) end.warnings.push_back(note.text);
    }
    if (const auto& stop = trace_.facts().stop)
      end.warnings.push_back(formatted("this saved replay stopped at command {}: {}", stop->command, stop->reason));
    const std::vector<std::string> missed = misses();
    if (shown_ > 0) {
      end.warnings.insert(end.warnings.end(), missed.begin(), missed.end());
    } else if (!missed.empty() || commands_ > 0) {
      end.problem = missed.empty() ? "no command passes all of the filters" : missed.front();
    } else {
      end.warnings.emplace_back("the trace holds no commands");
    }
    return end;
  }

  const std::string& path_;
  const ListingFilter& filter_;
  SalvagedTrace trace_;
  Tracker tracker_;
  Contents contents_;
  Signatures signatures_;
  FirstUses first_uses_;
  CommandNumber commands_ = 0;
  uint64_t shown_ = 0;
  std::set<std::string> kernel_names_;
  std::set<Id> objects_seen_;
};

}  // namespace

ListingEnd list_commands(const std::string& path, const ListingFilter& filter,
                         const std::function<void(const ListedCommand&)>& show) {
  return Lister(path, filter).run(show);
}

}  // namespace clr
