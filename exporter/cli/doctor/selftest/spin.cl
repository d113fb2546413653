// Keeps a wave busy for `rounds` multiply-adds. One workgroup in 256 also goes to memory, so that the caches and
// texture units see some traffic without setting the pace. `scratch` holds 256 floats to read, then 256 to write.
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void spin(global float* scratch, unsigned rounds) {
  const unsigned lane = __builtin_amdgcn_workitem_id_x();
  const bool uses_memory = __builtin_amdgcn_workgroup_id_x() % 256 == 0;
  float value = uses_memory ? scratch[lane] : (float)lane;
#pragma unroll 16
  for (unsigned round = 0; round < rounds; ++round) value = __builtin_fmaf(value, 0.5f, 1.0f);
  // It is never negative, but the compiler cannot know that and so keeps the loop for every wave.
  if (uses_memory || value < 0) scratch[256 + lane] = value;
}
