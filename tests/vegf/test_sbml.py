import libsbml
import numpy as np
import pytest
import roadrunner

from punctum import vegf

CELLS = vegf.Receptors([500, 6000], [3000, 500])


@pytest.mark.parametrize(
    "scenario",
    [
        vegf.Scenario(name='<b>"A" & \x00B'),
        vegf.Scenario(tumour_cm3=0, n_doses=3, interval_days=7, dose_mg_kg=2),
        vegf.Scenario(tumour_ec=CELLS, parameters=vegf.Parameters(tumour_lymph=1e-3)),
    ],
)
def test_libroadrunner_agrees(scenario):
    result = vegf.simulate(scenario)
    sbml = vegf.to_sbml(result)
    assert roadrunner.validateSBML(sbml) == ""
    document = libsbml.readSBMLFromString(sbml)
    document.checkConsistency()
    assert document.getErrorLog().toString() == ""
    model = roadrunner.RoadRunner(sbml)
    model.timeCourseSelections = [f"free_VEGF_{name}" for name in result.compartments]
    theirs = np.array(model.simulate(times=list(result.days * 86_400)))
    ours = np.transpose([result.free_vegf(name) for name in result.compartments])
    np.testing.assert_allclose(ours, theirs, rtol=2e-4)
