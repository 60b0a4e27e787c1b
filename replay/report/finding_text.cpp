#include "replay/report/finding_text.hpp"

#include "replay/report/evidence_text.hpp"
#include "replay/report/fault_text.hpp"
#include "replay/report/step_report.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr const char* workaround = "Build with -cl-opt-disable to work around it. ";

std::string option(std::string_view flag, const std::string& value) {
  return value.empty() ? "" : formatted(" {} {}", flag, shell_word(value));
}

/// Its verdict is a pattern for with_particulars().
Wording wording_of(const Finding& finding, const Diagnosis& diagnosis) {
  using enum Conclusion;
  const DiagnoseOptions& options = diagnosis.options;
  const std::string device = option("--device", finding.blames_reference ? options.reference : options.device);
  const std::string reduce = formatted("clreplay reduce {}{}{} -o bug.cltrace", shell_word(diagnosis.trace), device,
                                       option("--reference", finding.blames_reference ? "" : options.reference));
  const std::optional<StopKind>& stop = finding.about.stop;
  const char* too_sensitive = "OpenCL permits this. If it matters, the kernel is too sensitive to rounding.";
  const char* check_indices =
      "Check its indices against the buffers' sizes; a global size that was rounded up needs a guard in the kernel.";
  const char* add_finish =
      "Call clFinish after that command to work around it, and have \"clreplay reduce\" find the few commands to "
      "report.";
  const char* go_there = "Run diagnose on the machine with that device, or record again there with --every-launch.";
  const char* either_explains =
      "-cl-opt-disable avoids it, which undefined behaviour in the kernel would explain as well as a compiler bug. ";
  const bool is_cured = finding.shows(Evidence::Kind::cured_unoptimised);
  switch (finding.conclusion) {
    case kernel_fault:
      return {"Kernel {kernel} is at fault: " + fault_wording(*finding.fault).verdict + ".",
              fault_wording(*finding.fault).advice};
    case writes_beside_buffer: return {"Kernel {kernel} is at fault: it writes outside a buffer.", check_indices};
    case reads_beside_buffer: return {"Kernel {kernel} is at fault: it reads outside a buffer.", check_indices};
    case probable_overflow:
      return {
          "Kernel {kernel} probably overflows a signed integer, which is undefined; no compiler is to blame for that.",
          "Do the arithmetic that may overflow in an unsigned type, and diagnose again."};
    case depends_on_group_size:
      return {"Kernel {kernel} depends on the work-group size, which its launch leaves to each driver.",
              "Pass a local size to clEnqueueNDRangeKernel, and diagnose again."};
    case reads_fresh_memory:
      return {
          "The program is at fault: kernel {kernel} reads memory that nothing initialised.",
          "A new buffer's content is undefined, even where it is usually zero. Fill or write it before this launch."};
    case bare_store:
      return {"The host program is at fault: it changes {memory} behind the API's back.",
              "Map the buffer before the host touches that memory and unmap it afterwards, or use clEnqueueWriteBuffer "
              "or clEnqueueFillBuffer."};
    case unordered_commands:
      return {"The host program is at fault: nothing makes {command} wait for {earlier_command}.",
              "Put the earlier command's event in the later one's wait list, or call clFinish on the earlier one's "
              "queue in between."};
    case use_while_mapped:
      return {"The host program is at fault: {command} uses {memory} while it is mapped.",
              "Unmap the memory before the device uses it, and map it again afterwards."};
    case breaks_under_fast_math:
      return {"Kernel {kernel} does not survive {options}, which lets the compiler change its results.",
              with_particulars("Build this kernel without {options}.", finding.about)};
    case reordered_by_atomics:
      return {"Kernel {kernel} gives the same values in another order, as its atomics allow.",
              "Nothing is wrong unless later code relies on the order; if it does, sort the results first."};
    case rounds_within_tolerance:
      return {"The devices round differently, first in kernel {kernel}, and within the tolerance.",
              "OpenCL permits this. A later threshold or long iteration can still magnify it."};
    case follows_atomics:
      return {"The results of kernel {kernel} follow the order of its atomics, which is up to the device.",
              "Nothing is wrong unless later code relies on one order."};
    case depends_on_macros:
      return {
          "Kernel {kernel} is other code on each device: its source tests macros that each compiler defines for "
          "itself.",
          "Make the branches of those #if lines compute the same, or choose one with a -D option."};
    case breaks_aliasing:
      return {
          "Kernel {kernel} is at fault: it uses memory through a pointer of another type, which is undefined.",
          "Reinterpret values with as_int, as_float and their like, or through a union, and not by casting a pointer."};
    case changed_source:
      return {
          "The host program is at fault: it changes or frees the source of {command} before that is complete.",
          "A write that does not block may read its source at any time until it is complete. Wait for its event before "
          "the memory is used again, make the write blocking, or give each write memory of its own."};
    case flickers:
      return {"Kernel {kernel} gave other results once from the same inputs, and no fault of its own explains that.",
              "A fault that does not repeat points to the hardware, or to timing. Run a test of the device's memory, "
              "and diagnose again."};
    case magnifies_latitude:
      return {"Kernel {kernel} magnifies a difference that OpenCL permits between devices.", too_sensitive};
    case magnifies_contraction:
      return {"Kernel {kernel} magnifies rounding that OpenCL leaves to the device.",
              with_particulars("OpenCL permits this. For equal results, build with {remedy} (#pragma OPENCL "
                               "FP_CONTRACT OFF). --no-contraction tries that in a replay.",
                               finding.about)};
    case ill_conditioned:
      return {"Kernel {kernel} magnifies rounding: its results are no better determined than this.", too_sensitive};
    case makes_nan:
      return {"Kernel {kernel} makes {quote} from finite values, and that reaches the host.",
              "Guard the operands of this expression, or find out why they have left its range."};
    case makes_nan_on_one_side:
      return {
          "Kernel {kernel} makes a NaN on {device} where the other device has a number, after a difference that OpenCL "
          "permits.",
          "The kernel has to allow for rounding. Keep the operands of this expression in its range, as with fmax(x, 0) "
          "before a square root."};
    case miscompiled:
      return {formatted("The compiler of {{device}} is at fault{}: kernel {{kernel}} {} there, and no fault of its own "
                        "explains that.",
                        finding.blames_reference ? ", not the suspect" : "",
                        stop ? stop_verb(*stop) : "gives wrong results"),
              formatted("{}To report it, shrink it{}: {}", is_cured ? workaround : "",
                        diagnosis.suspect_is_here ? "" : " on that device", reduce)};
    case build_breaks_compiler:
      return {formatted("The compiler of {{device}} is at fault: it {} while building the program.",
                        stop == StopKind::failed ? "fails" : stop_verb(*stop)),
              formatted("{}To report it, shrink it: {}",
                        finding.shows(Evidence::Kind::builds_unoptimised) ? workaround : "", reduce)};
    case build_refused:
      return {formatted("{{device}} refuses to build the program{}.",
                        finding.shows(Evidence::Kind::builds_elsewhere) ? ", which other compilers accept" : ""),
              "Read the build log: if the source is valid OpenCL C for this device, the compiler is at fault."};
    case runtime_reorders:
      return {"The runtime of {device} is at fault: it does not keep {command} in its order.", add_finish};
    case waiting_matters:
      return {"Results depend on whether the host waits after {command}, but not reliably enough to blame the runtime.",
              add_finish};
    case unresolved:
      return {formatted("Kernel {{kernel}} {} on one device, and the experiments cannot say whose fault that is.",
                        stop ? stop_verb(*stop) : "gives other results"),
              formatted("{}Look into what is not ruled out. To have the launch alone: clreplay trim {} --launch {}{} "
                        "-o bug.cltrace",
                        is_cured ? either_explains : "", shell_word(diagnosis.trace), finding.launch, device)};
    case runs_nowhere:
      return {formatted("No device here gets through launch {} of kernel {{kernel}}.", finding.launch),
              "A fault that every implementation shows is likely the kernel's own: look for an endless loop or a wild "
              "pointer."};
    case transfer_differs:
      return {"The suspect and the reference disagree on {command}, which runs no kernel.",
              "One of the two runtimes mishandles this transfer; replay on a third device to tell which."};
    case replay_stops:
      return {
          "The replay stops at {command}, although no launch goes wrong on its own.",
          "The fault lies in this call or in the state that earlier ones left. Send the whole trace to the vendor."};
    case recording_differs:
      return {"The application got other results from {command} than a replay on the same device does.",
              "Record again with --every-launch, which shows the first launch that the application got wrong."};
    case prints_other_text:
      return {"Kernel {kernel} prints other text on the suspect than on the reference.",
              "The experiments follow values in memory. Store what it prints in a buffer, and diagnose again."};
    case recording_wrong_by_command:
      return {"The recording went wrong by {command}, with no launch to blame.", go_there};
    case recording_wrong_in_launches:
      return {"The recording went wrong somewhere from launch {launch} to launch {number}.", go_there};
  }
  return {};
}

}  // namespace

std::string_view stop_verb(StopKind kind) {
  return kind == StopKind::crashed ? "crashes" : kind == StopKind::hung ? "hangs" : "is refused";
}

std::string verdict_of(const Finding& finding) {
  return with_particulars(wording_of(finding, {}).verdict, finding.about, finding.kernel ? finding.kernel->name : "");
}

std::string advice_for(const Finding& finding, const Diagnosis& diagnosis) {
  return wording_of(finding, diagnosis).advice;
}

std::vector<SourceLine> lines_of(const Finding& finding) {
  std::vector<SourceLine> lines = finding.stepping ? turning_lines(*finding.stepping) : std::vector<SourceLine>();
  if (!finding.fault) return lines;
  for (size_t index = 0; index < finding.fault->incidents.size(); ++index) {
    const Incident& incident = finding.fault->incidents[index];
    const auto& [file, line, column, text] = incident.place;
    if (line != 0) lines.push_back({file, line, column, text, label_of(*finding.fault, index), incident.calls});
  }
  return lines;
}

}  // namespace clr
