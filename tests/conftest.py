import os

import pytest
from hypothesis import settings

from llp_app.hosting import keep_compiled_code
from llp_app.jobs.job import Job

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
keep_compiled_code()
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


def cancel_jobs(home):
    for pattern in ("workspaces/*/jobs/*/job.json", "workspaces/*/jobs/*/umap/job.json"):
        for description in home.glob(pattern):
            Job(description.parent).cancel()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty CYTOLLP_HOME, in which no job outlives the test."""
    folder = tmp_path / "home"
    monkeypatch.setenv("CYTOLLP_HOME", str(folder))
    yield folder
    cancel_jobs(folder)
