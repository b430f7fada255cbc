"""Draw the first table of docs/benchmarks.md: ``python -m bench.chart``."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[1] / "docs"
ROW = re.compile(r"^\| (.+?) \| (.+?) \| \*\*([\d,.]+)×\*\* \|", re.M)


def main():
    rows = ROW.findall((DOCS / "benchmarks.md").read_text("utf-8"))[::-1]
    figure, axes = plt.subplots(figsize=(9, 0.38 * len(rows) + 0.9), layout="constrained")
    ratios = [float(ratio.replace(",", "")) for _, _, ratio in rows]
    bars = axes.barh([job.replace("`", "") for job, _, _ in rows], ratios, color="#3b76af")
    axes.bar_label(
        bars, [f"{ratio}× {rival.replace('`', '')}" for _, rival, ratio in rows], padding=4
    )
    axes.set(xscale="log", xlim=(1, 40 * max(ratios)), xlabel="times faster than the rival")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "speed.png", dpi=100)


if __name__ == "__main__":
    main()
