"""Open MPI, on this machine alone."""

from commands import need, run

# Messages go through shared memory, and the launcher's own through loopback.
LOCAL = {
    "plm": "isolated",
    "pml": "ob1",
    "btl": "self,vader",
    "osc": "sm",
    "oob_tcp_if_include": "lo",
}


def mpirun(ranks, *words, cwd=None, **variables):
    need("mpirun.openmpi")
    flags = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--timeout", 300]
    env = {f"OMPI_MCA_{name}": value for name, value in LOCAL.items()} | variables
    return run("mpirun.openmpi", *flags, "-n", ranks, *words, env=env, cwd=cwd)
