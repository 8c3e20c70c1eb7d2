"""Signals, threads, forks, leaks and the end of the interpreter."""

import json
import os
import platform
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import cells, is_on_a_cpu, run_script

import fieldstate as fs

FOR_EVER = 10**15
on_posix = pytest.mark.skipif(os.name != "posix", reason="it needs signals or fork")


def send_soon(number):
    timer = threading.Timer(0.3, os.kill, [os.getpid(), number])
    timer.start()
    return timer


@on_posix
@pytest.mark.parametrize("repeat", [1, 3])
def test_ctrl_c_leaves_a_usable_scene(repeat):
    with fs.Scene(cells(each={"repeat": repeat})) as sim:
        sim.step()
        # The timer's thread can run only if stepping has released the GIL.
        with pytest.raises(KeyboardInterrupt):
            send_soon(signal.SIGINT)
            sim.step(FOR_EVER)
        stopped_at = sim.steps
        sim.step(5)
        assert stopped_at > 1 and (sim["cells"] == repeat * (stopped_at + 5)).all()


@on_posix
def test_a_signal_handler_can_use_the_scene():
    with fs.Scene(cells()) as sim:

        def save_and_stop(*_):
            sim.checkpoint("run.npz")
            raise TimeoutError

        old = signal.signal(signal.SIGUSR1, save_and_stop)
        with pytest.raises(TimeoutError):
            send_soon(signal.SIGUSR1)
            sim.step(FOR_EVER)
        signal.signal(signal.SIGUSR1, old)
    with fs.Scene(cells(), resume="run.npz") as sim:
        assert (sim["cells"] == sim.steps).all()


def test_several_scenes_and_threads_at_once(without_validation):
    def own_scene(steps):
        with fs.Scene(cells()) as sim:
            sim.step(steps)
            return sim["cells"][0]

    def shared_scene(_):
        shared.step(7)
        shared.step()
        return len(set(shared["cells"]))

    with fs.Scene(cells()) as shared, ThreadPoolExecutor(6) as pool:
        own, whole_steps = pool.map(own_scene, range(12)), pool.map(shared_scene, range(100))
        assert (list(own), set(whole_steps)) == (list(range(12)), {1})
        assert shared.steps == shared["cells"][0] == 800


def test_closing_ends_another_threads_run():
    with ThreadPoolExecutor(1) as pool, fs.Scene(cells()) as sim:
        running = pool.submit(sim.step, FOR_EVER)
        while not sim.steps:
            pass
        kept = sim["cells"]
    assert isinstance(running.exception(), fs.ClosedError) and sim.closed and kept[0] > 0
    sim.close()
    for call in [sim.step, lambda: sim["cells"], lambda: sim.stats, lambda: sim.steps]:
        with pytest.raises(fs.ClosedError):
            call()


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it asks glibc what is allocated")
def test_a_thousand_scenes_leak_nothing():
    ended = run_script(
        """
        import ctypes, gc, json, psutil
        import fieldstate as fs
        from helpers import cells

        class Heap(ctypes.Structure):
            _fields_ = [("before", ctypes.c_size_t * 7), ("in_use", ctypes.c_size_t), ("after", ctypes.c_size_t * 2)]

        heap, own = ctypes.CDLL(None).mallinfo2, psutil.Process()
        heap.restype = Heap

        def make_and_drop(count):
            for number in range(count):
                sim = fs.Scene(cells(init=[number]))
                sim.step()
                if number % 2:
                    sim.close()
            del sim
            gc.collect()
            memory = [heap().in_use, own.memory_info().rss, sys.getallocatedblocks()]
            return [*memory, own.num_fds(), len(own.children()), own.num_threads()]

        print(json.dumps([after - before for before, after in zip(make_and_drop(100), make_and_drop(1000))]))
        """,
        FIELDSTATE_VALIDATION="0",
    )
    allocated, resident, objects, descriptors, children, threads = json.loads(ended.stdout)
    # The allocators' caches go on filling for a while, and a thread that has just ended may still be listed.
    assert allocated < 256 << 10 and resident < 64 << 20 and objects < 1000
    assert descriptors == children == 0 and threads <= 2


@on_posix
def test_a_fork_is_told_to_spawn_and_harms_nothing():
    ended = run_script("""
        import ctypes, multiprocessing, os, platform
        import fieldstate as fs
        from helpers import cells

        def count(steps):
            with fs.Scene(cells()) as sim:
                sim.step(steps)
                return int(sim["cells"][0])

        def in_pool(method):
            with multiprocessing.get_context(method).Pool(1) as pool:
                return pool.apply(count, [3])

        if __name__ == "__main__":
            print("before any device:", in_pool("fork"), flush=True)
            sim = fs.Scene(cells())
            sim.step()
            if os.fork() == 0:
                for call in [sim.step, lambda: sim["cells"], lambda: sim.steps, fs.devices, lambda: count(1)]:
                    try:
                        call()
                    except fs.ForkError as error:
                        print("spawn" in str(error), end=" ")
                if platform.libc_ver()[0] == "glibc":
                    # It stands for a driver's exit handler, which must not run here.
                    ctypes.CDLL(None).on_exit(ctypes.CDLL(None).abort, None)
                del sim, call
                sys.exit(7)
            status = os.waitstatus_to_exitcode(os.wait()[1])
            sim.step()
            print(status, sim["cells"][0], in_pool("spawn"))
    """)
    assert ended.stdout == "before any device: 3\nTrue True True True True 7 2.0 3\n"


def test_the_interpreter_ends_well_with_scenes_at_work():
    ended = run_script(
        """
        import threading
        import fieldstate as fs
        from helpers import cells

        def quietly(work):
            def until_closed():
                try:
                    while True:
                        work()
                except fs.ClosedError:
                    pass
            threading.Thread(target=until_closed, daemon=True).start()

        busy, faulty = fs.Scene(cells()), fs.Scene(cells("cells.a[i + 1u] = 1.0;"))
        quietly(lambda: busy.step(10**15))
        quietly(lambda: fs.Scene(cells()).step())
        while not busy.steps:
            pass
        faulty.step()
        """,
        FIELDSTATE_VALIDATION="0",
    )
    assert "FaultWarning" in ended.stderr and "Error" not in ended.stderr


def test_no_shader_crashes_the_interpreter():
    references = "\n#extension GL_EXT_buffer_reference : require\n#extension GL_EXT_buffer_reference_uvec2 : require\n"
    references += "layout(buffer_reference) buffer Floats { float a[]; };"
    with pytest.raises(fs.SceneError, match="glslang crashed"):
        fs.Scene(cells("const Floats known = Floats(uvec2(64, 0)); known.a[0] = 1.0;", references))
    # On a GPU, such a store could only lose the device.
    if is_on_a_cpu():
        with fs.Scene(
            cells("Floats wild = Floats(uvec2(64u + i * 16u, 0)); wild.a[0] = 1.0;", references), guard=False
        ) as sim:
            sim.step(2)
            assert sim.faults == []


def test_without_a_driver_importing_works_and_a_scene_says_what_to_install():
    code = """
        import fieldstate as fs
        assert "numpy" not in sys.modules and "gpu-state" in fs.built_in_names()
        try:
            fs.Scene("gpu-state")
        except fs.DeviceError as error:
            print(error)
    """
    assert "apt install" in run_script(code, VK_DRIVER_FILES="missing.json", VK_ICD_FILENAMES="missing.json").stdout
