import pytest

from planelocalizer_training.study.findings import Findings
from planelocalizer_training.study.tables import METRICS, _by_group
from planelocalizer_training.study.trials import Trial


@pytest.mark.parametrize("group", ["ventriculomegaly", "septate", "Abnormal"])
def test_the_abnormal_cases_of_either_anatomy_are_counted_apart(group):
    trials = [
        Trial(name, True, {}, {"Full": {"P": dict.fromkeys(METRICS, e)}}, {"Truth": {"P": 0}}, {})
        for name, e in [("normal", 1), ("sac", 3), (group, 7)]
    ]
    table = _by_group(Findings(None, trials, {}, {}, {}, {}))
    assert "| Normal | 2 | 2.00 ±" in table
    assert "| Abnormal | 1 | 7.00 ±" in table
