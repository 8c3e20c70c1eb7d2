#ifndef FIELD_ASSERT_GLSL
#define FIELD_ASSERT_GLSL
// A guard finds the calls by this name, and reports those whose condition is false. Without one they do nothing.
void fieldAssert(bool fieldAssert_condition) {}
#endif
