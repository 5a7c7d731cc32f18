"""One `tfpcd train` command in a process of its own. The `launch` fixture runs it and gives it `job`."""

import os
import resource
import signal
import sys
from pathlib import Path

import tensorflow as tf

from tfpcd.cli.main import main
from tfpcd.training import loop

job = globals()["job"]
os.environ.update(job["environment"])
with Path(job["log"]).open("w") as log:
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
if job["devices"] > 1:
    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_visible_devices([cpu])
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * job["devices"])
loop.CHECKPOINT_SECONDS = job["checkpoint_seconds"]

MISHAPS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "terminate": lambda: os.kill(os.getpid(), signal.SIGTERM),
    "fill_disk": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
}
seen = []


def note(moment):
    """Brings the job's mishap about when its moment comes for the nth time."""
    seen.append(moment)
    if job["mishap"] and job["mishap"][1:] == (moment, seen.count(moment)):
        MISHAPS[job["mishap"][0]]()


def noted_rate(*arguments, rate=loop.learning_rate):
    note("step")
    return rate(*arguments)


# A moment is the start of a step, or just before a finished file is renamed into place.
loop.learning_rate = noted_rate
sys.addaudithook(lambda event, arguments: event == "os.rename" and note(Path(arguments[1]).name))

if job["code"]:
    exec(job["code"])
sys.exit(main(["train", *job["words"]]) if job["words"] else 0)
