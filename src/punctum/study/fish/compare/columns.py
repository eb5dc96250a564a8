"""What the columns of a comparison's and a simulation's tables mean."""

from punctum.study.glossary import Glossary

PAIR = {"group_a": "The group of reference", "group_b": "The group that is set against it"}
PLACE = {"y": "On the template, towards the belly", "x": "On the template, from the snout"}
REGION = {"region": "The region of the template"}
LARVA = {
    "group": "The group",
    "experiment": "The experiment, within which larvae are shuffled",
    "time_point": "When the larva was imaged",
    "fish": "The larva",
}
MEASURE = {
    "measure": "`kld_ab`, the Kullback-Leibler divergence of `group_a` from `group_b`; `kld_ba`; "
    "`emd`, the earth mover's distance in template pixels; or `jaccard`",
    "value": "The measure, for all foci",
    "tested": "The value that was set against the shuffles. It differs for `emd`, which is "
    "shuffled on sites, and where counts were matched",
    "p_value": "From permutations",
}
CONTRAST = PAIR | {
    "mean_a": "The mean of `group_a`. Experiments are weighted as in the test",
    "mean_b": "The mean of `group_b`",
    "difference": "`mean_b` less `mean_a`",
    "low": "The lower end of its 95% interval",
    "high": "The upper end of its 95% interval",
    "p_value": "From permutations of Welch's t",
    "p_adjusted": "The p-value to report: adjusted over this pair's rows, by Westfall and Young",
}
HOTSPOT = {"hotspot": "The hotspot's number, from the largest"}

COMPARISON = {
    "verdict": Glossary(
        "pair of groups",
        PAIR
        | {
            "n_*": "The group's larvae with foci or, if no larvae are named, its foci",
            "permuted": "What was shuffled",
            "counts_matched": "Whether foci were thinned, as the groups' counts per larva differ",
            "least_p_value": "The smallest p-value that so many larvae and shuffles could give",
            "p_value": "Whether the two spread differently, allowing for all measures",
            "p_adjusted": "The p-value to report: adjusted for all pairs by Holm's method",
            "problem": "Why a pair was not tested",
        },
    ),
    "measures": Glossary(
        "pair and measure", PAIR | MEASURE | {"p_adjusted": "Adjusted for all pairs, by Holm"}
    ),
    "areas_that_differ": Glossary(
        "outlined area of the difference map",
        PAIR
        | PLACE
        | {
            "region": "The region that holds most of its difference",
            "higher_in": "The group that is denser there",
            "area": "Its size on the template",
            "p_value": "Its least p-value, allowing for the whole map",
        },
    ),
    "counts_by_region": Glossary(
        "pair and region, comparing the foci per larva",
        CONTRAST | REGION | {"among": "Which larvae the means are of"},
    ),
    "shares_by_region": Glossary(
        "pair and region, comparing the share of a larva's foci, from 0 to 1", CONTRAST | REGION
    ),
    "hotspots": Glossary(
        "pair, hotspot and group",
        PAIR
        | HOTSPOT
        | PLACE
        | REGION
        | {
            "group": "Whose foci these are",
            "size": "How many of the group's foci lie in it",
            "share": "The mean share of a larva's foci in it",
            "spread": "The standard deviation of their places",
        },
    ),
    "hotspot_differences": Glossary(
        "pair, hotspot and quantity",
        CONTRAST | HOTSPOT | {"quantity": "The column of `hotspots.csv` that is compared"},
    ),
    "distance_peaks": Glossary(
        "pair, peak and quantity",
        CONTRAST
        | {
            "peak": "The peak's number, from the nearest",
            "mu": "Its distance from the reference point, in both groups together",
            "quantity": "The `share` of a larva's foci in it, or their mean distance",
        },
    ),
    "distance_gaussians": Glossary(
        "Gaussian fitted to one group's distances from the reference point",
        PAIR
        | {
            "group": "Whose distances these are",
            "gaussian": "Its number, from the nearest",
            "mu": "Its mean",
            "sigma": "Its standard deviation",
            "weight": "Its share of the foci",
        },
    ),
    "compared_larvae": Glossary(
        "larva", LARVA | {"foci in *": "Its foci there. It is empty if that was out of the frame"}
    ),
    "compared_foci": Glossary(
        "focus. This table can be read again",
        LARVA | PLACE | REGION | {"off_template": "Whether it lies beyond the body and its fins"},
    ),
}
SIMULATED_FOCI = Glossary("simulated focus. Compare groups reads this table", LARVA | PLACE)
SWEEP = Glossary(
    "step, replicate and measure",
    MEASURE | {"step": "How far the hotspot was changed", "replicate": "The simulation's number"},
)
POWER = Glossary(
    "size of group",
    {
        "larvae": "The larvae in each group",
        "power": "The share of simulated experiments that found the difference",
        "low": "The lower end of its 95% interval",
        "high": "The upper end of its 95% interval",
    },
)
