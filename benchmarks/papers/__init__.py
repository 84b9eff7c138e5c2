"""The two papers' tables, each cell beside the printed one."""

from benchmarks.papers import denoising, pose, recognition

PAGE = "papers.md"
CASES = {
    "pose": pose.tables,
    "product": pose.product,
    "recognition": recognition.table_one,
    "denoising": denoising.compare,
}
