"""Input past a limit is refused before it can take much memory or time, which a capped child process enforces."""

import subprocess
import sys
import zipfile

import pytest

pytest.importorskip("resource")

CHILD = """
import resource, sys
import numpy as np, pandas as pd
import circumflex as cx

small = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 40))).add_prefix("x")
small["g"] = pd.Categorical(np.arange(2000) % 900)
small["id"] = [f"p{row}" for row in range(2000)]
lm = lambda formula, **settings: cx.train(formula, small, "lm", **settings)
lm("x0 ~ x1")
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(resource.getrusage(resource.RUSAGE_SELF)[:2])) + 30,) * 2)
for call in sys.argv[1:]:
    try:
        eval(call)
        print("accepted")
    except cx.InputError as error:
        print(repr(str(error)))
"""
PAST_A_LIMIT = {
    "lm('x0 ~ ' + 'x1 + ' * 10**6 + 'x2')": "100,000 characters",
    "lm('x0 ~ ' + '(' * 5000 + 'x1' + ')' * 5000)": "50 brackets",
    "lm('x0 ~ I(' + '-' * 50000 + 'x1)')": "Cannot read",
    "lm('x0 ~ I(' + 'x1^' * 30000 + 'x1)')": "Cannot read",
    "lm('x0 ~ ' + 'x1^' * 30000 + '2')": "formula",
    "lm('x0 ~ ' + '--(' * 50 + 'x1' + ')' * 50)": "no predictors",
    "lm('x0 ~ .^40')": "10,000 terms",
    "lm('x0 ~ ' + '*'.join(small.columns[1:40]))": "10,000 terms",
    "lm('x0 ~ g:factor(x1 > 0):factor(x2 > 0):factor(x3 > 0):factor(x4 > 0)')": "10,000 columns",
    "lm('x0 ~ poly(x1, 1e9)')": "degree",
    "lm('x0 ~ id')": "2,000 levels",
    "lm('x0 ~ factor(x1)')": "2,000 levels",
    "lm('x0 ~ x1', tune_length=10**9)": "tune_length",
    "cx.train('x0 ~ x1', small, 'gbm', tune_length=10**4)": "candidates",
    "cx.train('x0 ~ x1', small, 'glmnet', tune_length=10**4)": "candidates",
    "lm('x0 ~ x1', tune_grid=dict.fromkeys('abcdef', range(1000)))": "candidates",
    "lm('x0 ~ x1', tr_control=cx.TrainControl(number=10**9))": "100,000 resamples",
    "lm('x0 ~ x1', tr_control=cx.TrainControl('repeatedcv', repeats=10**8))": "100,000 resamples",
    "cx.create_data_partition(small['x0'], times=10**9)": "100,000 resamples",
    "cx.load('bomb.fit')": "bytes unpacked",
}


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_each_limit_refuses_under_a_cap(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.fit", "w") as archive:
        archive.writestr("manifest.json", "{}")
        archive.filelist[0].file_size = 2**33
    child = subprocess.run([sys.executable, "-c", CHILD, *PAST_A_LIMIT], cwd=tmp_path, capture_output=True, text=True)
    assert child.returncode == 0, child.stdout + child.stderr
    for (call, expected), message in zip(PAST_A_LIMIT.items(), child.stdout.splitlines(), strict=True):
        assert expected in message, call
