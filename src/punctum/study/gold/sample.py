"""The simulated micrograph on which a new user starts."""

from punctum.gold.micrographs import simulate_micrograph
from punctum.gold.settings import GoldSettings
from punctum.spatial.corrections import empty_table
from punctum.store.specimen import Specimen
from punctum.study.gold.analysis import analyse, find_particles, frame_details, merge_candidates
from punctum.study.gold.micrograph import gold_output
from punctum.study.output import Output

SAMPLE_NAME = "Simulated micrograph"
SAMPLE_SETTINGS = GoldSettings(diameter="10nm")


def sample_output() -> Output:
    """Analyse the sample from its pixels on."""
    sample = simulate_micrograph()
    size = sample.pixel_size_nm
    candidates = find_particles(sample.image, size, SAMPLE_SETTINGS)
    points = merge_candidates(empty_table(), candidates, size, SAMPLE_SETTINGS)
    specimen = Specimen(
        SAMPLE_NAME, sample.image.shape[:2], points, size, details=frame_details(sample.image)
    )
    return gold_output(analyse(specimen, SAMPLE_SETTINGS), sample.image)
