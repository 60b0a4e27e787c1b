#pragma once

// The one place that chooses the OpenCL version, so that every file sees the same dispatch table.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
// The headers would otherwise bring in every x86 intrinsic, for vector types that we never use.
#pragma push_macro("__SSE__")
#pragma push_macro("__SSE2__")
#pragma push_macro("__MMX__")
#undef __SSE__
#undef __SSE2__
#undef __MMX__
#include <CL/opencl.h>
// Nor do they need Direct3D's headers, and all the macros of windows.h with them, for a few slots of the table.
#pragma push_macro("_WIN32")
#undef _WIN32
#include <CL/cl_icd.h>
#pragma pop_macro("_WIN32")
#pragma pop_macro("__MMX__")
#pragma pop_macro("__SSE2__")
#pragma pop_macro("__SSE__")
