#pragma once

// Everything that an exported program can say, in both languages.
//   $0 to $9  the arguments
//   $Q $B     an enqueued command's queue, and whether it blocks
//   $W        the arguments that close the call: its wait list and, in C, its event
//   $E $V     in Python, the assignment to its event if it has one; and the event's name, or "_"

#include <string>

namespace clr::repro {

struct Phrase {
  std::string_view c;
  std::string_view python;
  /// Set instead of `python`: what PyOpenCL has no words for.
  std::string_view beyond_python;
};

/// Something in the trace that an exported program cannot say.
struct Inexpressible {
  std::string what;
};

// clang-format off
namespace phrase {

// The program itself: its file, the shell command that builds and runs it, and what that needs.
inline constexpr Phrase file_name{"repro.c", "repro.py"};
inline constexpr Phrase command{"cc repro.c -lOpenCL -o repro && ./repro", "python3 repro.py"};
inline constexpr Phrase needs{"OpenCL", "OpenCL and PyOpenCL"};

// Expressions.
inline constexpr Phrase null{"NULL", "None"};
inline constexpr Phrase yes{"CL_TRUE", "True"};
inline constexpr Phrase no{"CL_FALSE", "False"};
inline constexpr Phrase constant{"CL_$0$2", "cl.$1.$2"};
inline constexpr Phrase sizes{"(size_t[]){$0}", "[$0]"};
inline constexpr Phrase either{"($0 ? $1 : $2)", "($1 if $0 else $2)"};
inline constexpr Phrase from_byte{"$0 + $1", "$0[$1:]"};
inline constexpr Phrase from_byte_of_data{"(const char *)$0 + $1", "$0[$1:]"};
inline constexpr Phrase rows{"(struct rows){$0, $1, $2, $3}", "($0, $1, $2, $3)"};
inline constexpr Phrase on_reported_platform{"on_reported_platform()", "device.platform.name == reported_platform"};
inline constexpr Phrase has_opencl_2{"has_opencl_2()", "not device.version.startswith(\"OpenCL 1.\")"};
inline constexpr Phrase supported_properties{"($0) & supported(CL_DEVICE_QUEUE_PROPERTIES)", "($0) & device.queue_properties"};
inline constexpr Phrase no_waits{", 0, NULL, $0", ""};
inline constexpr Phrase waits{", $1, (cl_event[]){$2}, $0", ", wait_for=[$2]"};
inline constexpr Phrase comment{" /* $0 */", "  # $0"};

// The host's memory.
inline constexpr Phrase allocate{"$0 = allocate($1);", "$0 = np.zeros($1, np.uint8)"};
inline constexpr Phrase load{"$0 = load($1, $2);", "$0 = load($1, $2)"};
inline constexpr Phrase repeat{"$0 = repeated($1, $2, $3);", "$0 = np.resize($1, $3)"};
inline constexpr Phrase place{"$0 = placed($1, $2);", "$0 = placed($1, $2)"};
inline constexpr Phrase free_with_object{"CHECK(clSetMemObjectDestructorCallback($0, free_placed, $1));", ""};
inline constexpr Phrase free{"free($0);", ""};
inline constexpr Phrase store{"memcpy($0, $1, $2);", "$0[:$2] = $1[:$2]"};
inline constexpr Phrase spread{"spread($0, $1, $2, $3, $4);", "pitched($0, $1, $3 + $4).flat[$3:$3 + $4] = $2[:$4]"};
inline constexpr Phrase gather{"$0 = gathered($1, $2, $3);", "$0 = pitched($1, $2, $3).flatten()"};
inline constexpr Phrase rebase{"rebase($0, $1, $2, $3, $4, $5, $6);", "rebase($0, $1, $2, $4, $6)"};
inline constexpr Phrase only_written{"$0 = only_written($1, $2, $3, $4);", "$0 = np.where($3, $1[:$4], $2)"};
inline constexpr Phrase compare{"compare_$0($2, $3, $4, $5, (struct span){$6});", "compare($2, $3, $4, $5, $1, $6)"};
inline constexpr Phrase allow_outliers{"allow_outliers($0);", "allow_outliers($0)"};
inline constexpr Phrase setting{".$0 = $1", "$0=$1"};

// Contexts, queues and events.
inline constexpr Phrase create_context{
    "CREATE($0, clCreateContext((cl_context_properties[]){CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0},\n"
    "        1, &device, NULL, NULL, &status));",
    "$0 = cl.Context([device])"};
inline constexpr Phrase create_queue{"CREATE($0, clCreateCommandQueue($1, device, $2, &status));", "$0 = cl.CommandQueue($1, device, $2)"};
inline constexpr Phrase create_queue_from_list{"CREATE($0, clCreateCommandQueueWithProperties($1, device, (cl_queue_properties[]){$2, 0}, &status));", "", "a queue on the device, or with hints"};
inline constexpr Phrase set_default_queue{"CHECK(clSetDefaultDeviceCommandQueue($0, device, $1));", "", "a default queue on the device"};
inline constexpr Phrase create_user_event{"CREATE($0, clCreateUserEvent($1, &status));", "$0 = cl.UserEvent($1)"};
inline constexpr Phrase set_user_event{"CHECK(clSetUserEventStatus($0, $1));", "$0.set_status($1)"};
inline constexpr Phrase wait{"CHECK(clWaitForEvents(1, &$0));", "$0.wait()"};
inline constexpr Phrase flush{"CHECK(clFlush($0));", "$0.flush()"};
inline constexpr Phrase finish{"CHECK(clFinish($0));", "$0.finish()"};
inline constexpr Phrase marker{"CHECK(clEnqueueMarkerWithWaitList($Q$W));", "$Ecl.enqueue_marker($Q$W)"};
inline constexpr Phrase barrier{"CHECK(clEnqueueBarrierWithWaitList($Q$W));", "$Ecl.enqueue_barrier($Q$W)"};
inline constexpr Phrase release{"CHECK(clRelease$1($0));", "del $0"};

// Memory objects.
inline constexpr Phrase create_buffer{"CREATE($0, clCreateBuffer($1, $2, $3, $4, &status));", "$0 = cl.Buffer($1, $2, $3, $4)"};
inline constexpr Phrase create_sub_buffer{
    "CREATE($0, clCreateSubBuffer($1, $2, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){$3, $4}, &status));",
    "$0 = $1.get_sub_region($3, $4, $2)"};
inline constexpr Phrase image_format{"&(cl_image_format){$0, $1}", "cl.ImageFormat($0, $1)"};
inline constexpr Phrase create_image{"CREATE($0, clCreateImage($1, $2, $3,\n        &(cl_image_desc){$4}, $5, &status));", "$0 = cl.Image($1, $2, $3, $4, hostbuf=$5)"};
inline constexpr Phrase image_description{".image_type = $0, .image_width = $1, .image_height = $2, .image_depth = $3", "[$4]"};
inline constexpr Phrase image_layers{", .image_array_size = $0", ", is_array=True"};
inline constexpr Phrase image_layers_1d{", .image_array_size = $0", "", "an array of 1D images"};
inline constexpr Phrase image_pitches{", .image_row_pitch = $0, .image_slice_pitch = $1", ", pitches=($0, $1)"};
inline constexpr Phrase image_buffer{", .buffer = $0", ", buffer=$0"};
inline constexpr Phrase image_parent{", .buffer = $0", "", "a 2D image made from other memory"};
inline constexpr Phrase create_pipe{"CREATE($0, clCreatePipe($1, $2, $3, $4, NULL, &status));", "$0 = cl.Pipe($1, $2, $3, $4, ())"};
inline constexpr Phrase create_sampler{"CREATE($0, clCreateSampler($1, $2, $3, $4, &status));", "$0 = cl.Sampler($1, $2, $3, $4)"};
inline constexpr Phrase migrate{"CHECK(clEnqueueMigrateMemObjects($Q, $0, (cl_mem[]){$1}, $2$W));", "$Ecl.enqueue_migrate_mem_objects($Q, [$1], $2$W)"};

// Transfers.
inline constexpr Phrase write_buffer{"CHECK(clEnqueueWriteBuffer($Q, $0, $B, $2, $3, $1$W));", "$Etransfer($Q, $0, $1, dst_offset=$2, is_blocking=$B$W)"};
inline constexpr Phrase read_buffer{"CHECK(clEnqueueReadBuffer($Q, $0, $B, $2, $3, $1$W));", "$Etransfer($Q, $1, $0, src_offset=$2, is_blocking=$B$W)"};
inline constexpr Phrase write_rectangle{
    "CHECK(clEnqueueWriteBufferRect($Q, $0, $B, $2, (size_t[]){0, 0, 0}, $3, $4, $5, $1$W));",
    "$Etransfer($Q, $0, $1, buffer_origin=$2, host_origin=[0], region=$3, buffer_pitches=[$4], host_pitches=[$5], is_blocking=$B$W)"};
inline constexpr Phrase read_rectangle{
    "CHECK(clEnqueueReadBufferRect($Q, $0, $B, $2, (size_t[]){0, 0, 0}, $3, $4, $5, $1$W));",
    "$Etransfer($Q, $1, $0, buffer_origin=$2, host_origin=[0], region=$3, buffer_pitches=[$4], host_pitches=[$5], is_blocking=$B$W)"};
inline constexpr Phrase write_image{"CHECK(clEnqueueWriteImage($Q, $0, $B, $2, $3, $5, $1$W));", "$Etransfer($Q, $0, $1, origin=$2, region=$3, pitches=[$5], is_blocking=$B$W)"};
inline constexpr Phrase read_image{"CHECK(clEnqueueReadImage($Q, $0, $B, $2, $3, $5, $1$W));", "$Etransfer($Q, $1, $0, origin=$2, region=$3, pitches=[$5], is_blocking=$B$W)"};
inline constexpr Phrase copy_buffer{"CHECK(clEnqueueCopyBuffer($Q, $0, $1, $2, $3, $4$W));", "$Ecl.enqueue_copy($Q, $1, $0, src_offset=$2, dst_offset=$3, byte_count=$4$W)"};
inline constexpr Phrase copy_rectangle{
    "CHECK(clEnqueueCopyBufferRect($Q, $0, $1, $2, $3, $4, $5, $6$W));",
    "$Ecl.enqueue_copy($Q, $1, $0, src_origin=$2, dst_origin=$3, region=$4, src_pitches=[$5], dst_pitches=[$6]$W)"};
inline constexpr Phrase copy_image{"CHECK(clEnqueueCopyImage($Q, $0, $1, $2, $3, $4$W));", "$Ecl.enqueue_copy($Q, $1, $0, src_origin=$2, dest_origin=$3, region=$4$W)"};
inline constexpr Phrase copy_from_image{"CHECK(clEnqueueCopyImageToBuffer($Q, $0, $1, $2, $4, $3$W));", "$Ecl.enqueue_copy($Q, $1, $0, origin=$2, offset=$3, region=$4$W)"};
inline constexpr Phrase copy_to_image{"CHECK(clEnqueueCopyBufferToImage($Q, $0, $1, $2, $3, $4$W));", "$Ecl.enqueue_copy($Q, $1, $0, offset=$2, origin=$3, region=$4$W)"};
inline constexpr Phrase fill_buffer{"CHECK(clEnqueueFillBuffer($Q, $0, $1, $2, $3, $4$W));", "$Ecl.enqueue_fill_buffer($Q, $0, $1, $3, $4$W)"};
inline constexpr Phrase fill_image{"CHECK(clEnqueueFillImage($Q, $0, $1, $2, $3$W));", "$Ecl.enqueue_fill_image($Q, $0, $1, $2, $3$W)"};
inline constexpr Phrase map_buffer{"CREATE($0, clEnqueueMapBuffer($Q, $1, $B, $2, $3, $4$W, &status));", "$0, $V = cl.enqueue_map_buffer($Q, $1, $2, $3, $4, np.uint8, is_blocking=$B$W)"};
inline constexpr Phrase map_image{
    "CREATE($0, clEnqueueMapImage($Q, $1, $B, $2, $3, $4, &$5, &$6$W, &status));",
    "$0, $V, $5, $6 = cl.enqueue_map_image($Q, $1, $2, $3, $4, 1, np.uint8, is_blocking=$B$W)"};
inline constexpr Phrase unmap{"CHECK(clEnqueueUnmapMemObject($Q, $1, $0$W));", "$E$0.base.release($Q$W)"};

// Shared virtual memory, and Intel's unified shared memory.
inline constexpr std::string_view usm = "Intel's unified shared memory";
inline constexpr Phrase first_bytes{"$0", "$0[:$1]"};
inline constexpr Phrase allocate_svm{"$0 = allocate_svm($1, $2, $3, $4);", "$0 = allocate_svm($1, $2, $3, $4)"};
inline constexpr Phrase free_svm{"clSVMFree($1, $0);", "allocations.pop($0.ctypes.data).release()"};
inline constexpr Phrase enqueue_free{"CHECK(clEnqueueSVMFree($Q, $0, (void *[]){$1}, NULL, NULL$W));", "$Eenqueue_free($Q, [$1]$W)"};
inline constexpr Phrase copy_svm{"CHECK(clEnqueueSVMMemcpy($Q, $B, $0, $1, $2$W));", "$Etransfer($Q, cl.SVM($0[:$2]), cl.SVM($1[:$2]), is_blocking=$B$W)"};
inline constexpr Phrase fill_svm{"CHECK(clEnqueueSVMMemFill($Q, $0, $1, $2, $3$W));", "$Ecl.enqueue_svm_memfill($Q, cl.SVM($0[:$3]), $1$W)"};
inline constexpr Phrase map_svm{"CHECK(clEnqueueSVMMap($Q, $B, $1, $0, $2$W));", "$Ecl._cl._enqueue_svm_map($Q, $B, $1, cl.SVM($0[:$2])$W)"};
inline constexpr Phrase unmap_svm{"CHECK(clEnqueueSVMUnmap($Q, $0$W));", "$Ecl._cl._enqueue_svm_unmap($Q, cl.SVM($0)$W)"};
inline constexpr Phrase allocate_usm_host{"CREATE($0, EXTENSION(clHostMemAllocINTEL)($1, NULL, $2, $3, &status));", "", usm};
inline constexpr Phrase allocate_usm{"CREATE($0, EXTENSION(cl$4MemAllocINTEL)($1, device, NULL, $2, $3, &status));", "", usm};
inline constexpr Phrase free_usm{"CHECK(EXTENSION(clMemFreeINTEL)($1, $0));", "", usm};
inline constexpr Phrase copy_usm{"CHECK(EXTENSION(clEnqueueMemcpyINTEL)($Q, $B, $0, $1, $2$W));", "", usm};
inline constexpr Phrase fill_usm{"CHECK(EXTENSION(clEnqueueMemFillINTEL)($Q, $0, $1, $2, $3$W));", "", usm};

// Programs.
inline constexpr Phrase enter{"enter($0);", "os.chdir($0)"};
inline constexpr Phrase from_source{"$0 = from_source($1, $2);", "$0 = from_source($1, $2)"};
inline constexpr Phrase from_il{"CREATE($0, clCreateProgramWithIL($1, $2, $3, &status));", "$0 = cl.Program($1, bytes($2))"};
inline constexpr Phrase from_binary{
    "CREATE($0, clCreateProgramWithBinary($1, 1, &device, (size_t[]){$3}, (const unsigned char *[]){$2}, NULL, &status));",
    "$0 = cl.Program($1, [device], [bytes($2)])"};
inline constexpr Phrase from_built_ins{"CREATE($0, clCreateProgramWithBuiltInKernels($1, 1, &device, $2, &status));", "$0 = cl.create_program_with_built_in_kernels($1, [device], $2)"};
inline constexpr Phrase take_binary{"$0 = binary_of($2, &$1);", "$0 = $2.binaries[0]"};
inline constexpr Phrase build{"clBuildProgram($0, 1, &device, with_options($1), NULL, NULL)", "$0.build([$1, *added_options])"};
inline constexpr Phrase compile{"clCompileProgram($0, 1, &device, with_options($1), 0, NULL, NULL, NULL, NULL)", "$0.compile([$1, *added_options])"};
inline constexpr Phrase compile_with_headers{
    "clCompileProgram($0, 1, &device, with_options($1), $2, (cl_program[]){$3}, (const char *[]){$4}, NULL, NULL)",
    "$0.compile([$1, *added_options], headers=list(zip([$4], [$3])))"};
inline constexpr Phrase must_build{"CHECK(with_log($0, $1));", "$1"};
inline constexpr Phrase may_fail_to_build{"$0; /* This failed in the application too. */", "try_to(lambda: $0)  # This failed in the application too."};
inline constexpr Phrase link{
    "$0 = clLinkProgram($1, 1, &device, $2, $3, (cl_program[]){$4}, NULL, NULL, &status);\ncheck(with_log($0, status), \"clLinkProgram\", __LINE__);",
    "$0 = cl.link_program($1, [$4], [$2])"};
inline constexpr Phrase specialise{"CHECK(clSetProgramSpecializationConstant($0, $1, $2, $3));", "$0._get_prg().set_specialization_constant($1, $3)"};

// Kernels.
inline constexpr Phrase create_kernel{"CREATE($0, clCreateKernel($1, $2, &status));", "$0 = cl.Kernel($1, $2)"};
inline constexpr Phrase kernel_beside{"CREATE($0, clCreateKernel(program_of($1), $2, &status));", "$0 = cl.Kernel($1.program, $2)"};
inline constexpr Phrase set_scalar{"CHECK(clSetKernelArg($0, $1, sizeof($2), &($2){$3}));", "$0.set_arg($1, $2($3))"};
inline constexpr Phrase set_bytes{"CHECK(clSetKernelArg($0, $1, $2, $3));", "$0.set_arg($1, $3)"};
inline constexpr Phrase set_local{"CHECK(clSetKernelArg($0, $1, $2, NULL));", "$0.set_arg($1, cl.LocalMemory($2))"};
inline constexpr Phrase set_object{"CHECK(clSetKernelArg($0, $1, sizeof $2, &$2));", "$0.set_arg($1, $2)"};
inline constexpr Phrase set_null{"CHECK(clSetKernelArg($0, $1, sizeof(cl_mem), &(cl_mem){NULL}));", "$0.set_arg($1, None)"};
inline constexpr Phrase set_svm{"CHECK(clSetKernelArgSVMPointer($0, $1, $2));", "$0.set_arg($1, cl.SVM($2))"};
inline constexpr Phrase set_usm{"CHECK(EXTENSION(clSetKernelArgMemPointerINTEL)($0, $1, $2));", "", usm};
inline constexpr Phrase set_exec_pointers{"CHECK(clSetKernelExecInfo($0, $1, $2 * sizeof(void *), (void *[]){$3}));", "", "clSetKernelExecInfo"};
inline constexpr Phrase set_exec_value{"if (on_reported_platform()) CHECK(clSetKernelExecInfo($0, $1, $2, $3));", "", "clSetKernelExecInfo"};
inline constexpr Phrase launch{"CHECK(clEnqueueNDRangeKernel($Q, $0, $1, $2, $3, $4$W));", "$Ecl.enqueue_nd_range_kernel($Q, $0, $3, $4, $2$W)"};

}  // namespace phrase
// clang-format on

}  // namespace clr::repro
