"""The counters of `calls.py` in NVIDIA Warp."""

from typing import Any

import warp as wp

wp.config.log_level = wp.LOG_WARNING

# Warp reads annotations as it compiles, and its array types are values.
State: Any = wp.array(dtype=wp.vec4)


@wp.kernel(enable_backward=False)
def count_up(state: State) -> None:
    index = wp.tid()
    state[index] = state[index] + wp.vec4(1.0)


class Counters:
    def __init__(self, count: int) -> None:
        self.state = wp.zeros(count, dtype=wp.vec4, device="cuda")
        self.count, self.launches = count, 0

    def launch(self) -> None:
        wp.launch(count_up, dim=self.count, inputs=[self.state], device="cuda")
        self.launches += 1

    def wait(self) -> None:
        wp.synchronize()

    def read(self) -> Any:
        return self.state.numpy()
