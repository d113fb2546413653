// The emulator runs no shader, so only the names of these matter.
kernel void produce(global unsigned* words) { words[__builtin_amdgcn_workitem_id_x()] = 1; }

kernel void consume(global unsigned* words) { words[__builtin_amdgcn_workitem_id_x()] += 1; }

// As C++ spells vision::scale<float, 4>.
kernel void _ZN6vision5scaleIfLi4EEEvPT_(global float* values) { values[__builtin_amdgcn_workitem_id_x()] *= 4; }
