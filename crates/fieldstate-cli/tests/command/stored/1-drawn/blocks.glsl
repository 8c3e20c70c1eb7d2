#pragma once
layout(binding = 0) buffer Cells { float time; } cells;
layout(push_constant) uniform Step { float time; } pc;
