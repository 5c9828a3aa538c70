import pytest
from streamlit.testing.v1 import AppTest

from llp_app.hosting import site_folder


@pytest.fixture
def open_page(home):
    """Runs a page of the real app, without a browser, on the workspace in `home`."""

    def open_(name):
        app = AppTest.from_string("from app import main; main()", default_timeout=120).run()
        app.switch_page(str(site_folder() / "pages" / f"{name}.py")).run()
        assert not app.exception
        return app

    return open_
