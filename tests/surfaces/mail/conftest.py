import pytest

from tests.support.mail import mail_servers, post_office  # noqa: F401


@pytest.fixture
def office(post_office):  # noqa: F811
    return post_office
