"""Time and memory, each beside its yardstick from the same run. It needs a quiet machine."""

from benchmarks.speed import answering, growth, learning

PAGE = "performance.md"
CASES = {
    "yardsticks": answering.yardsticks,
    "array": answering.array,
    "frame": answering.frame,
    "files": answering.files,
    "start": answering.start,
    "train": learning.train,
    "add": learning.add,
    "mesh": learning.mesh,
    "photos": learning.photos,
    "paper": learning.paper,
    "views": growth.views,
    "pixels": growth.pixels,
    "objects": growth.objects,
}
