import numpy as np
import pytest

from punctum.gold import cluster
from punctum.spatial import Window
from punctum.study.gold.plots.clusters import LENGTH_LINE, cluster_counts_plot, cluster_sizes_plot
from punctum.study.style import paper_figure

WINDOW = Window.from_shape((100, 100))


@pytest.mark.parametrize("n", [0, 1, 2, 60])
@pytest.mark.parametrize(("pixel_size", "at", "unit"), [(None, 8, "px"), (0.5, 4, "nm")])
def test_the_length_is_drawn_in_the_axis_unit(n, pixel_size, at, unit):
    clusters = cluster(WINDOW.random_points(n, np.random.default_rng(0)), 8)
    (axes,) = paper_figure(cluster_counts_plot(clusters, WINDOW, pixel_size)).axes
    (line,) = (line for line in axes.lines if line.get_gid() == LENGTH_LINE)
    assert line.get_xdata()[0] == at < axes.get_xlim()[1]
    assert unit in axes.get_xlabel()


@pytest.mark.parametrize("n", [0, 1, 40, 41, 500])
def test_the_histogram_holds_every_cluster(n):
    clusters = cluster(WINDOW.random_points(n, np.random.default_rng(0)), 5)
    plot = cluster_sizes_plot(clusters, None)
    (axes,) = paper_figure(plot).axes
    for bar in plot.data().itertuples():
        assert bar.clusters == sum(bar.size_from <= size <= bar.size_to for size in clusters.sizes)
    assert list(axes.patches[0].get_data().values) == list(plot.data()["clusters"])
    assert axes.patches[0].get_data().values.sum() == len(clusters.sizes)
