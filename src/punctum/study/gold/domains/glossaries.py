"""What the columns of the main tables of domains and signalling mean."""

from punctum.study.glossary import Glossary

GAIN_COLUMNS = {
    "encounter_gain": "How many times more often two receptors meet than if evenly spread, under "
    "the model that is needed. It is 1 with no domains, and empty if there is only a bound",
    "encounter_gain_low": "The lower end of its 95% interval",
    "encounter_gain_high": "The upper end of its 95% interval",
    "encounter_gain_status": "How far the counts determine it",
}
PROVISIONAL = (
    "Why the verdict is not firm, or empty if it is. `L is unstable` means that one particle more "
    "or less gives an L with other clusters: give all images one L. If the errors of clustering "
    "are poorly known, do not rely on the second type"
)
_AREA = {"stated_area": "The area for which numbers of domains and `p_succ` are stated"}
PARAMETERS = Glossary(
    "parameter of both models, for each image or group that is fitted",
    {
        "image": "The micrograph",
        "group": "The experimental group",
        "n_types": "The model's types of domain",
        "parameter": "`f_s` is the share of free particles, `f` type H's share of the rest, `n_d` "
        "the number of domains and `p_succ` the share of the particles in one. `attractiveness` is "
        "the density in a domain over the mean, `alpha` that over the density outside, and "
        "`encounter_gain` how many times more often two receptors meet. `_h` and `_l` name the "
        "types with fewer and more domains",
        "value": "The estimate, corrected for the errors of clustering",
        "low": "The lower end of its 95% interval",
        "high": "The upper end of its 95% interval",
        "status": "How far the counts determine it. Of a bound, quote the bound and not the value",
        "uncorrected": "The estimate from the clusters as they stand, as in Güven et al.",
        "chosen": "Whether this is the model that the counts need",
    }
    | _AREA
    | {"provisional": PROVISIONAL},
)
RANGES = Glossary(
    "parameter of both models",
    {
        "parameter": PARAMETERS.columns["parameter"],
        "best_fit": "Its value in the best fit, not corrected for the errors of clustering",
        "low": "The lower end of the central 95% of the sampled models",
        "median": "Their median",
        "high": "The upper end of the central 95%",
        "n_types": "The model's types of domain",
        "acceptance": "The share of the sampler's proposed steps that were taken",
    }
    | _AREA,
)
SIGNALLING = Glossary(
    "experimental group or, with fewer than two, for all the images together",
    {"images": "The group, or the images"}
    | GAIN_COLUMNS
    | {
        "vegf_nm": "The concentration of free VEGF, in nM",
        "without_domains": "The signalling dimers a cell that the model predicts with no domains",
        "with_domains": "Those that it predicts with the fitted domains",
        "low": "The same at the lower end of the gain's interval",
        "high": "The same at its upper end",
    },
)
TABLE_1 = Glossary(
    "group of similar images",
    {
        "group": "Its number, in order of mean cluster size",
        "n_images": "How many images it holds",
        "f_s_percent_*": "The free particles, in %. Here and below, `_mod` is the group's fit and "
        "`_obs` the mean of its images' own fits, both uncorrected",
        "p_succ_h_percent_*": "The particles in one domain of type H, which has fewer, in %",
        "p_succ_l_percent_*": "The particles in one domain of type L, in %",
        "n_d_h_*": "The domains of type H",
        "n_d_l_*": "The domains of type L",
        "delta": "The distance Δ of the group's fit, summed over its images",
        "uncertain": "The parameters that the counts do not determine well",
    }
    | _AREA,
)
