// A GPU wants short loops unrolled. A CPU driver takes many seconds to compile them so, and gains nothing.
#extension GL_EXT_control_flow_attributes : require
#ifdef FOR_CPU
#define UNROLL [[dont_unroll]]
#else
#define UNROLL [[unroll]]
#endif
