#pragma once

// clang-format off
/// Declares an overload for each kind of command, so that a new kind does not build until each user handles it.
#define CLR_OVERLOAD_FOR_EACH_COMMAND(function) \
  void function(const CreateContext&); void function(const CreateQueue&); void function(const SetDefaultQueue&); \
  void function(const Release&); void function(const CreateBuffer&); void function(const CreateSubBuffer&); \
  void function(const CreateImage&); void function(const CreatePipe&); void function(const Allocate&); \
  void function(const CreateSampler&); void function(const Prefill&); void function(const CreateProgram&); \
  void function(const ExportBinary&); void function(const Build&); void function(const Link&); \
  void function(const SetSpecConstant&); void function(const CreateKernel&); void function(const CloneKernel&); \
  void function(const SetArg&); void function(const SetExecInfo&); void function(const Write&); \
  void function(const Read&); void function(const Copy&); void function(const Fill&); void function(const Map&); \
  void function(const Unmap&); void function(const Launch&); void function(const Marker&); \
  void function(const Migrate&); void function(const EnqueueFree&); void function(const HostStore&); \
  void function(const HostLoad&); void function(const CreateUserEvent&); void function(const SetUserEvent&); \
  void function(const Flush&); void function(const Finish&); void function(const Wait&); void function(const Await&); \
  void function(const FailedCall&); void function(const UnsupportedCall&); void function(const WindowStart&);
// clang-format on
