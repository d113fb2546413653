// The emulator runs no shader, so only the names of these matter.
kernel void produce(global unsigned* words) { words[__builtin_amdgcn_workitem_id_x()] = 1; }

kernel void consume(global unsigned* words) { words[__builtin_amdgcn_workitem_id_x()] += 1; }
