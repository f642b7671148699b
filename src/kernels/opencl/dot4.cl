// sum plus the dot product of two words of four signed bytes: portably, and by the instruction that
// the build chooses. Defines: DOT4, the name of the one to use; HAS_DP4A or HAS_KHR_DOT.

static inline int portable_dot4(int a, int b, int sum) {
  const int4 products = convert_int4(as_char4(a)) * convert_int4(as_char4(b));
  return sum + products.x + products.y + products.z + products.w;
}

#ifdef HAS_DP4A
static inline int dp4a_dot4(int a, int b, int sum) {
  __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}
#endif

#ifdef HAS_KHR_DOT
static inline int khr_dot4(int a, int b, int sum) {
  return sum + dot_4x8packed_ss_int(as_uint(a), as_uint(b));
}
#endif

// Counts the pairs of words on which the two agree. Launch: one item.
kernel void try_dot4(global const int* words, uint count, global uint* agreed) {
  *agreed = 0;
  for (uint i = 0; i < count * count; ++i) {
    const int a = words[i / count], b = words[i % count], sum = a / 4;
    *agreed += DOT4(a, b, sum) == portable_dot4(a, b, sum);
  }
}
