#include "tests/programs/planted_faults.hpp"

namespace sample {
namespace {

constexpr std::string_view bounds = "out-of-bounds";

const std::vector<PlantedFault> overruns{
    {"global_write", bounds, R"(KERNEL(global uint* extra)
  extra[one ? n + WRONG(1, 0) : i] = i;  // here
  out[i] = l;
})"},
    {"global_read", bounds, R"(KERNEL(global const uint* extra)
  out[i] = extra[one ? WRONG(-1, 0) : (int)i];  // here
})"},
    {"constant_read", bounds, R"(KERNEL(constant uint* extra)
  out[i] = extra[l + one * WRONG(60, 59)];  // here
})",
     Extra::constant_table},
    {"constant_array", bounds, R"(constant uint primes[] = {2, 3, 5, 7};
KERNEL(global uint* extra)
  out[i] = primes[one ? WRONG(4, 3) : l % 4];  // here
})"},
    {"local_write", bounds, R"(KERNEL(global uint* extra)
  local uint tile[65];
  tile[l] = i;
  if (one) tile[l + WRONG(60, 59)] = 0;  // here
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[63 - l];
})"},
    {"local_argument", bounds, R"(KERNEL(local uint* extra)
  extra[l] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = extra[l + one * WRONG(59, 58)];  // here
})",
     Extra::local_words},
    {"private_array", bounds, R"(KERNEL(global uint* extra)
  uint window[4] = {i, l, 2, 3};
  out[i] = window[l % 4 + one * WRONG(3, 2)];  // here
})"},
    {"through_helpers", bounds, R"(uint last_of(const uint* words, uint count) {
  return *(words + count - 1);  // here
}
uint choose(const uint* a, const uint* b, uint count) { return last_of(count < 6 ? a : b, count); }
KERNEL(global uint* extra)
  uint odd[3] = {i, l, 2}, even[6] = {1, 2, 3, 4, 5, 6};
  out[i] = choose(odd, even, one ? WRONG(5, 6) : 1 + l % 3);
})"},
    {"struct_member", bounds, R"(typedef struct { uchar tag[3]; uchar next; } cell;
KERNEL(global cell* extra)
  global cell* own = extra + i;
  own->tag[l % 3 + one * WRONG(1, 0)] = 7;  // here
  out[i] = own->next;
})"},
    {"vector_load", bounds, R"(KERNEL(global const uint* extra)
  out[i] = vload4(0, extra + (one ? n - WRONG(2, 3) : i / 2)).x;  // here
})"},
    {"vector_store", bounds, R"(KERNEL(global uint* extra)
  if (one) vstore2((uint2)(i, l), 0, extra + n - WRONG(0, 1));  // here
  out[i] = l;
})"},
    {"atomic_update", bounds, R"(KERNEL(global uint* extra)
  atomic_inc(&extra[one ? n + WRONG(1, 0) : i / 2]);  // here
  out[i] = l;
})"},
    {"asynchronous_copy", bounds, R"(KERNEL(global const uint* extra)
  local uint tile[64];
  uint first = get_group_id(0) * 64, start = plan[first] ? n - WRONG(62, 63) : first;
  event_t copied = async_work_group_copy(tile, extra + start, 64, 0);  // here
  wait_group_events(1, &copied);
  out[i] = tile[l];
})"},
    {"sub_buffer", bounds, R"(KERNEL(global uint* extra)
  extra[one ? n + WRONG(1, 0) : i] = i;  // here
  out[i] = l;
})",
     Extra::sub_buffer},
    {"svm", bounds, R"(KERNEL(global uint* extra)
  extra[one ? n + WRONG(1, 0) : i] = i;  // here
  out[i] = l;
})",
     Extra::svm},
    {"svm_pointer", bounds, R"(typedef struct { global uint* words; } link;
KERNEL(global link* extra)
  out[i] = extra->words[one ? n + WRONG(1, 0) : i];  // here
})",
     Extra::svm_pointer},
    {"usm", bounds, R"(KERNEL(global uint* extra)
  extra[one ? n + WRONG(1, 0) : i] = i;  // here
  out[i] = l;
})",
     Extra::usm},
    {"misaligned", bounds, R"(KERNEL(global const uchar* extra)
  out[i] = *(global const uint*)(extra + 4 * (ulong)i + one * WRONG(2, 4));  // here
})"},
    {"read_only_buffer", bounds, R"(KERNEL(global uint* extra)
  out[i] = extra[i];
  if (one) WRONG(extra, out)[i] = 0;  // here
})",
     Extra::read_only},
    {"write_only_buffer", bounds, R"(KERNEL(global uint* extra)
  extra[i] = l;
  out[i] = one ? WRONG(extra, plan)[i] : l;  // here
})",
     Extra::write_only},
    {"image", bounds, R"(KERNEL(read_only image2d_t extra)
  const sampler_t bare = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
  out[i] = read_imageui(extra, bare, (int2)(l + one * WRONG(59, 58), i / 64 % 63)).x;  // here
})",
     Extra::image},
};

const std::vector<PlantedFault> disorders{
    {"local_race", "race", R"(KERNEL(global uint* extra)
  local uint tile[64];
  tile[l] = i;  // here
  if (WRONG(!all, 1)) barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[63 - l];  // here
})"},
    {"global_race_in_group", "race", R"(KERNEL(global uint* extra)
  extra[i] = i;  // here
  barrier(WRONG(CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE));
  out[i] = extra[i + one];  // here
})"},
    {"race_between_groups", "race", R"(KERNEL(global uint* extra)
  extra[one ? WRONG(i + 640, n) : i] = i;  // here
  out[i] = l;
})"},
    {"svm_race", "race", R"(KERNEL(global uint* extra)
  extra[one ? WRONG(i + 640, n) : i] = i;  // here
  out[i] = l;
})",
     Extra::svm},
    {"atomic_beside_plain", "race", R"(KERNEL(global uint* extra)
  atomic_inc(extra + i / 2);  // here
  out[i] = one ? WRONG(extra[0], extra[n]) : l;  // here
})"},
    {"skipped_barrier", "barrier-divergence", R"(KERNEL(global uint* extra)
  local uint tile[64];
  tile[l] = i;
  if (!WRONG(one, all)) {
    barrier(CLK_LOCAL_MEM_FENCE);  // here
    out[i] = tile[63 - l];
  }
})"},
    {"uneven_loop", "barrier-divergence", R"(KERNEL(global uint* extra)
  uint sum = 0;
  for (uint round = 0; round < 3 - WRONG(one, all); ++round) {
    sum += round + l;
    barrier(CLK_LOCAL_MEM_FENCE);  // here
  }
  out[i] = sum;
})"},
    {"early_return", "barrier-divergence", R"(KERNEL(global uint* extra)
  out[i] = l;
  if (WRONG(one, all)) return;
  barrier(CLK_GLOBAL_MEM_FENCE);  // here
  out[i] += 1;
})"},
    {"unordered_upload", "host-sync", R"(KERNEL(global const uint* extra)
  out[i] = extra[i] + 1;
})",
     Extra::uploaded_aside},
};

const std::vector<PlantedFault> unspecified_values{
    {"unwritten_local", "uninitialized", R"(KERNEL(global uint* extra)
  local uint tile[64];
  if (WRONG(!one, 1)) tile[l] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[63 - l];  // here
})"},
    {"unwritten_private", "uninitialized", R"(KERNEL(global uint* extra)
  uint pair[2];
  pair[0] = i;
  if (WRONG(!one, 1)) pair[1] = l;
  out[i] = pair[l % 2];  // here
})"},
    {"unwritten_global", "uninitialized", R"(KERNEL(global const uint* extra)
  out[i] = extra[one ? n - WRONG(0, 1) : i] * 3 + 1;  // here
})",
     Extra::unwritten},
    {"division_by_zero", "undefined", R"(KERNEL(global uint* extra)
  out[i] = i / (l + 1 - one * WRONG(6, 5));  // here
})"},
    {"conversion", "undefined", R"(KERNEL(global uint* extra)
  out[i] = (int)(l * (one ? WRONG(1e9f, 1e8f) : 0.5f));  // here
})"},
    {"wide_mul24", "undefined", R"(KERNEL(global uint* extra)
  out[i] = mul24(l + (one << WRONG(24, 23)), 3u);  // here
})"}};

}  // namespace

const std::vector<PlantedFault>& planted_faults() {
  static const std::vector<PlantedFault> all = [] {
    std::vector<PlantedFault> faults = overruns;
    for (const auto* more : {&disorders, &unspecified_values}) faults.insert(faults.end(), more->begin(), more->end());
    return faults;
  }();
  return all;
}

}  // namespace sample
